// What a namespace's LimitRanges and ResourceQuotas make of a pod.
import { dig, listAt, mapAt, textAt, type KeyPath } from "../../base/data";
import { parseQuantity } from "../../model/cluster/quantity";
import type { KubeObject } from "../../repository/flux/model";
import { isSet, listEntries } from "./checks";

export interface Refusal {
  /** From the pod's spec. */
  path: KeyPath;
  /** To follow the workload's id. */
  problem: string;
  fix: string;
  /** Some of its pods are let in. */
  isPartial?: boolean;
}

type Side = "requests" | "limits";

interface SizedContainer {
  /** Of its `resources`. */
  path: KeyPath;
  /** An init container that ends before the others start. */
  runsAlone: boolean;
  requests: Record<string, unknown>;
  limits: Record<string, unknown>;
}

const listContainerRanges = (range: KubeObject): unknown[] =>
  listAt(range.value, "spec", "limits").filter((entry) => textAt(entry, "type") === "Container");

/** A request follows the container's own limit, and only then a LimitRange's defaults. */
function sizeContainers(pod: unknown, ranges: KubeObject[]): SizedContainer[] {
  const merge = (...fields: string[]): Record<string, unknown> =>
    Object.fromEntries(
      ranges
        .flatMap(listContainerRanges)
        .flatMap((entry) => fields.flatMap((field) => Object.entries(mapAt(entry, field)))),
    );
  return listEntries(pod, "containers", "initContainers").map(([path, container]) => {
    const [requests, limits] = [mapAt(container, "resources", "requests"), mapAt(container, "resources", "limits")];
    return {
      path: [...path, "resources"],
      runsAlone: path[0] === "initContainers" && textAt(container, "restartPolicy") !== "Always",
      requests: { ...merge("min", "max", "default", "defaultRequest"), ...limits, ...requests },
      limits: { ...merge("max", "default"), ...limits },
    };
  });
}

const exceeds = (a: unknown, b: unknown): boolean => (parseQuantity(a) ?? NaN) > (parseQuantity(b) ?? NaN);

function* judgeRange(pod: unknown, { path, requests, limits }: SizedContainer, range: KubeObject): Generator<Refusal> {
  for (const entry of listContainerRanges(range)) {
    for (const [name, request] of Object.entries(requests)) {
      const [limit, least, most] = [dig(limits, name), dig(entry, "min", name), dig(entry, "max", name)];
      const [at, asks] = [[...path, "requests", name], `asks for ${String(request)} of ${name}`];
      const fix = "Change the amount, or the LimitRange.";
      if (exceeds(least, request))
        yield { path: at, problem: `${asks}, and ${range.id} demands at least ${String(least)}`, fix };
      else if (exceeds(limit, most))
        yield {
          path: [...path, "limits", name],
          problem: `has a limit of ${String(limit)} for ${name}, and ${range.id} allows ${String(most)}`,
          fix,
        };
      else if (
        exceeds(request, limit) &&
        !isSet(pod, ...path, "limits", name) &&
        (most ?? dig(entry, "default", name)) !== undefined
      )
        yield {
          path: at,
          problem: `${asks}, above the limit of ${String(limit)} that ${range.id} gives it`,
          fix: "Set a limit of its own.",
        };
    }
  }
}

/** Undefined for a key that counts objects or storage. */
function readQuotaKey(key: string): [Side, resource: string] | undefined {
  const [, side = "requests", resource] =
    /^(?:(requests|limits)\.)?(cpu|memory|ephemeral-storage|hugepages-.+)$/.exec(key) ??
    /^(requests)\.(.+\/.+)$/.exec(key) ??
    [];
  return resource === undefined ? undefined : [side === "limits" ? "limits" : "requests", resource];
}

function* judgeQuota(containers: SizedContainer[], replicas: number, quota: KubeObject): Generator<Refusal> {
  for (const [key, hard] of Object.entries(mapAt(quota.value, "spec", "hard"))) {
    const [side, resource] = readQuotaKey(key) ?? [];
    if (!side || !resource) continue;
    const lacking = containers.find((container) => dig(container[side], resource) === undefined);
    if (lacking && (resource === "cpu" || resource === "memory")) {
      const fix = "Set it in each container, or add a LimitRange with a default.";
      yield { path: lacking.path, problem: `sets no ${side}.${resource}, which ${quota.id} demands`, fix };
      continue;
    }
    const measure = (container: SizedContainer): number => parseQuantity(dig(container[side], resource)) ?? 0;
    const together = containers.reduce((sum, container) => sum + (container.runsAlone ? 0 : measure(container)), 0);
    const each = Math.max(together, ...containers.map(measure));
    // Decimal fractions do not add up exactly.
    const room = Math.floor((parseQuantity(hard) ?? Infinity) / each + 1e-9);
    if (each === 0 || room >= replicas) continue;
    const path = [...(containers.find(measure)?.path ?? []), side, resource];
    const held = room === 0 ? "none of its pods" : `${room} of its ${replicas} pods`;
    const problem = `asks for more than the ${String(hard)} of ${key} in ${quota.id}, which holds ${held}`;
    yield { path, problem, fix: "Ask for less, or raise the quota.", isPartial: room > 0 };
  }
}

/** `policies` are the LimitRanges and ResourceQuotas of the pod's namespace. Other pods' use is not counted. */
export function findRefusals(pod: unknown, replicas: number, policies: KubeObject[]): Refusal[] {
  const ranges = policies.filter(({ kind }) => kind === "LimitRange");
  const isScoped = ({ value }: KubeObject): boolean =>
    isSet(value, "spec", "scopes") || isSet(value, "spec", "scopeSelector");
  // Resources of the pod as a whole stand in for its containers'.
  const quotas = isSet(pod, "resources")
    ? []
    : policies.filter((one) => one.kind === "ResourceQuota" && !isScoped(one));
  const containers = sizeContainers(pod, ranges);
  return [
    ...ranges.flatMap((range) => containers.flatMap((container) => [...judgeRange(pod, container, range)])),
    ...quotas.flatMap((quota) => [...judgeQuota(containers, replicas, quota)]),
  ];
}
