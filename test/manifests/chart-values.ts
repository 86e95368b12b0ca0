// Shows that a real chart uses each value that we give it.
import { run } from "../support/run";
import type { Manifest } from "./samples";

/** Each value, with a copy of the whole in which only that one is different. */
function* variations(value: Manifest, path = ""): Generator<{ path: string; value: unknown; changed: unknown }> {
  if (typeof value === "boolean") yield { path, value, changed: !value };
  else if (typeof value === "number") yield { path, value, changed: value + 1 };
  else if (typeof value !== "object" || value === null) yield { path, value, changed: "changed" };
  else {
    for (const key of Object.keys(value)) {
      for (const inner of variations(value[key], `${path}.${key}`)) {
        yield { ...inner, changed: Object.assign(structuredClone(value), { [key]: inner.changed }) };
      }
    }
  }
}

export function template(chart: string, { metadata, spec }: Manifest, values: unknown, ...more: string[]) {
  const flags = ["--namespace", metadata.namespace, "--kube-version", "1.35.0", "--skip-tests", "--values", "-"];
  return run("helm", ["template", spec.releaseName, chart, ...flags, ...more], { input: JSON.stringify(values ?? {}) });
}

/** Charts ignore keys that they do not know, and a text may be in the result by chance. So each value is also changed. */
export async function ignoredValues(chart: string, release: Manifest, values: unknown, tried = new Set<string>()) {
  const { stdout } = await template(chart, release, values);
  // Some charts make new passwords and certificates each time, which would pass for the effect of any change.
  const lines = stdout.split("\n");
  const again = (await template(chart, release, values)).stdout.split("\n");
  const isUnchanged = ({ stdout: other }: { stdout: string }) => {
    const changed = other.split("\n");
    return changed.length === lines.length && lines.every((line, at) => line === changed[at] || line !== again[at]);
  };
  const ignored = [];
  for (const { path, value, changed } of variations(values)) {
    if (typeof value === "string" && !stdout.includes(value)) ignored.push(path);
    else if (!tried.has(chart + path) && isUnchanged(await template(chart, release, changed))) ignored.push(path);
    tried.add(chart + path);
  }
  return ignored;
}
