// Checks on a cluster's apps as a whole.
import type { ConfigLocation } from "../cluster/config-location";
import { nearest } from "../../base/nearest";
import type { App } from "../cluster/app";

const LONGEST_RELEASE = 53;

function findCircle(waitsFor: Map<string, string[]>, start: string): string[] | undefined {
  const seen = new Set<string>();
  const walk = (path: string[]): string[] | undefined => {
    for (const next of waitsFor.get(path.at(-1) ?? "") ?? []) {
      if (next === start) return [...path, next];
      const found = seen.has(next) ? undefined : (seen.add(next), walk([...path, next]));
      if (found) return found;
    }
    return undefined;
  };
  return walk([start]);
}

export function checkGraph(scope: ConfigLocation, list: App[]): void {
  const apps = new Map(list.map((app) => [app.name, app]));
  const configs = new Map(list.flatMap(({ name, config }) => (config ? [[config, [name]]] : [])));
  const reserved = ["flux-system", ...configs.keys()];
  const waitsFor = new Map([...configs, ...list.map(({ name, dependsOn }) => [name, dependsOn] as const)]);
  for (const { name, kind, dependsOn } of list) {
    const at = ["apps", name];
    if (kind !== "manifests" && name.length > LONGEST_RELEASE) {
      scope.error(at, `the name of app "${name}" is too long for Helm`, `Use at most ${LONGEST_RELEASE} characters.`);
    }
    if (reserved.includes(name)) scope.error(at, `a Flux Kustomization is already named ${name}`, "Rename this app.");
    for (const other of dependsOn.filter((one) => !apps.has(one) && !reserved.includes(one))) {
      const near = nearest(other, apps.keys());
      const fix = near ? `Did you mean "${near}"?` : `The apps here are: ${[...apps.keys()].join(", ")}.`;
      scope.error(
        [...at, "dependsOn"],
        `app "${name}" depends on "${other}", which ${scope.subject} does not have`,
        fix,
      );
    }
    const circle = scope.isWritten([...at, "dependsOn"]) ? findCircle(waitsFor, name) : undefined;
    if (circle) scope.error([...at, "dependsOn"], `apps wait in a circle: ${circle.join(" -> ")}`, "Remove one step.");
  }
}
