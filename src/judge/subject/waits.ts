import type { FluxCluster, FluxObject, Kustomization, Reference, Release } from "../../repository/flux/model";
import { dig, listAt, textAt } from "../../base/data";

/** What Flux reconciles, and what `dependsOn` can name. */
export type Unit = Kustomization | Release;

/** A moment in a unit's first reconciliation: it applies its objects, and later reports Ready. */
export interface Step {
  unit: Unit;
  /** The steps that must come first. */
  after: Step[];
}

export interface Waits {
  units: Unit[];
  applied(unit: Unit): Step;
  ready(unit: Unit): Step;
  find(reference: Reference): Unit | undefined;
  /** Whether `later` cannot happen until `earlier` has. */
  follows(later: Step, earlier: Step): boolean;
}

export const isRelease = (unit: Unit): unit is Release => "releaseName" in unit;

const idOf = ({ kind, namespace, name }: Reference): string => `${kind}/${namespace}/${name}`;
export const kindOf = (unit: Unit): string =>
  isRelease(unit) ? "HelmRelease" : (unit.object?.kind ?? "Kustomization");
export const unitId = (unit: Unit): string => idOf({ kind: kindOf(unit), namespace: unit.namespace, name: unit.name });

function awaited({ object: declared, objects, namespace }: Kustomization): Reference[] {
  if (dig(declared?.value, "spec", "wait") === true) {
    const isUnit = (object: FluxObject): boolean =>
      /^(helm|kustomize)\.toolkit\.fluxcd\.io\//.test(object.apiVersion) || object.kind === "ResourceSet";
    return objects.filter(isUnit).map(({ kind, name, namespace = "" }) => ({ kind, namespace, name }));
  }
  return listAt(declared?.value, "spec", "healthChecks").map((check) => ({
    kind: textAt(check, "kind") ?? "",
    namespace: textAt(check, "namespace") ?? namespace,
    name: textAt(check, "name") ?? "",
  }));
}

/** The order that `dependsOn`, `wait`, `healthChecks` and nesting force on a new cluster. */
export function waitsOf(cluster: FluxCluster): Waits {
  const units: Unit[] = [...cluster.kustomizations, ...cluster.releases];
  const byId = new Map(units.map((unit) => [unitId(unit), unit]));
  const find = (reference: Reference): Unit | undefined => byId.get(idOf(reference));
  const steps = (): ((unit: Unit) => Step) => {
    const known = new Map<Unit, Step>();
    return (unit) => {
      const step = known.get(unit) ?? { unit, after: [] };
      known.set(unit, step);
      return step;
    };
  };
  const [applied, ready] = [steps(), steps()];
  for (const unit of units) {
    const parent = isRelease(unit) ? unit.object.owner : unit.parent;
    const dependencies = unit.dependsOn.flatMap((reference) => find(reference) ?? []);
    const checked = isRelease(unit) ? [] : awaited(unit).flatMap((reference) => find(reference) ?? []);
    applied(unit).after.push(...dependencies.map(ready), ...(parent ? [applied(parent)] : []));
    // Flux leaves a Kustomization out of its own health checks.
    ready(unit).after.push(applied(unit), ...checked.filter((other) => other !== unit).map(ready));
  }

  const reached = new Map<Step, Set<Step>>();
  function follows(later: Step, earlier: Step): boolean {
    const before = reached.get(later) ?? new Set(later.after);
    if (!reached.has(later)) for (const step of before) for (const next of step.after) before.add(next);
    reached.set(later, before);
    return before.has(earlier);
  }
  return { units, applied, ready, find, follows };
}

/** The shortest chain of steps by which `start` waits for itself. */
export function circleThrough(start: Step): Step[] | undefined {
  const cameFrom = new Map<Step, Step>(start.after.map((step) => [step, start]));
  for (const [step] of cameFrom) {
    if (cameFrom.has(start)) break;
    for (const next of step.after) if (!cameFrom.has(next)) cameFrom.set(next, step);
  }
  if (!cameFrom.has(start)) return undefined;
  const chain: Step[] = [];
  for (let step = cameFrom.get(start); step && step !== start; step = cameFrom.get(step)) chain.unshift(step);
  return [start, ...chain];
}
