// PodDisruptionBudgets that keep a node from ever being drained.
import { dig, isRecord, mapAt, textAt, type KeyPath } from "../../base/data";
import type { KubeObject } from "../../repository/flux/model";
import { listPodTemplates } from "../placement/pod-templates";
import { selects } from "./checks";

export interface BlockingBudget<T extends KubeObject> {
  budget: T;
  path: KeyPath;
  /** To follow the budget's id. */
  problem: string;
  fix: string;
}

interface CoveredPods {
  workload: KubeObject;
  /** The fewest that it runs. Undefined when the repository does not tell. */
  replicas: number | undefined;
}

/** By kind of autoscaler: the field with its fewest replicas, and that field's default. */
const AUTOSCALERS = new Map<string, [field: string, fallback: number]>([
  ["HorizontalPodAutoscaler", ["minReplicas", 1]],
  ["ScaledObject", ["minReplicaCount", 0]],
]);

function countFewest(workload: KubeObject, written: number | undefined, neighbours: KubeObject[]): number | undefined {
  for (const { kind, value } of neighbours) {
    const [field, fallback] = AUTOSCALERS.get(kind) ?? [];
    if (!field || textAt(value, "spec", "scaleTargetRef", "name") !== workload.name) continue;
    const fewest = dig(value, "spec", field) ?? fallback;
    return typeof fewest === "number" ? Math.max(fewest, 1) : undefined;
  }
  return written;
}

/** A drain leaves a DaemonSet's pods where they are. */
function findCovered(budget: KubeObject, neighbours: KubeObject[]): CoveredPods[] {
  const selector = dig(budget.value, "spec", "selector");
  return neighbours
    .filter(({ kind }) => isRecord(selector) && kind !== "DaemonSet")
    .flatMap((workload) =>
      listPodTemplates(workload)
        .filter(({ template }) => selects(selector, mapAt(template, "metadata", "labels")) !== false)
        .map(({ replicas }) => ({ workload, replicas: countFewest(workload, replicas, neighbours) })),
    )
    .filter(({ replicas }) => replicas !== 0);
}

/** Kubernetes rounds a percentage up. */
function countRequired(minAvailable: unknown, replicas: number): number {
  if (typeof minAvailable === "number") return minAvailable;
  return typeof minAvailable === "string" && /^\d+%$/.test(minAvailable)
    ? Math.ceil((parseInt(minAvailable) * replicas) / 100)
    : 0;
}

function explainBlock(spec: unknown, covered: CoveredPods[]): [field: string, reason: string] | undefined {
  const [least, most] = [dig(spec, "minAvailable"), dig(spec, "maxUnavailable")];
  if (most === 0 || most === "0%") return ["maxUnavailable", `maxUnavailable is ${most}`];
  if (least === "100%") return ["minAvailable", "minAvailable is 100%"];
  const replicas = covered.reduce((sum, one) => sum + (one.replicas ?? NaN), 0);
  if (!(replicas > 0 && countRequired(least, replicas) >= replicas)) return undefined;
  const runs = covered.length === 1 ? `${covered[0]?.workload.id} runs` : "its workloads run";
  return [
    "minAvailable",
    `minAvailable is ${String(least)}, and ${runs} ${replicas === 1 ? "1 pod" : `${replicas} pods`}`,
  ];
}

/** `objects` are all of one cluster's, from manifests and from charts. */
export function findBlockingBudgets<T extends KubeObject>(objects: T[]): BlockingBudget<T>[] {
  const budgets = objects.filter(({ kind }) => kind === "PodDisruptionBudget");
  const guards = new Map<string, T>();
  return budgets.flatMap((budget): BlockingBudget<T>[] => {
    const neighbours = objects.filter(({ namespace }) => namespace !== undefined && namespace === budget.namespace);
    const covered = findCovered(budget, neighbours);
    const [field, reason] = explainBlock(budget.value.spec, covered) ?? [];
    if (field) {
      const fix = "Run more replicas, or use `maxUnavailable: 1`.";
      return [{ budget, path: ["spec", field], problem: `allows no eviction, so node upgrades stall: ${reason}`, fix }];
    }
    // The eviction API refuses a pod that has two budgets, whatever they allow.
    const [only] = covered.filter(({ workload }) => listPodTemplates(workload).length === 1 && guards.has(workload.id));
    const other = only && guards.get(only.workload.id);
    for (const { workload } of covered) guards.set(workload.id, budget);
    if (!only || !other || other.id === budget.id) return [];
    const problem = `and ${other.id} both cover ${only.workload.id}, whose pods then cannot be evicted`;
    return [{ budget, path: ["spec", "selector"], problem, fix: "Keep one budget for each pod." }];
  });
}
