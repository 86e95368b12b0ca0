// The order in which Karpenter tries the pools. A taint would keep ordinary pods off costly nodes too, but it is part
// of a pool's template, so it would drift the running nodes and shut out their jobs. Weights and limits are not.
import { instanceType } from "../facts/instance-types";
import { DEVICE_RESOURCES } from "../facts/labels";
import type { ConfigLocation } from "./config-location";
import { keepsPodsOff } from "./labels";
import type { NodePool } from "./model";
import { listAllowedTypes } from "./pool-types";

/** This is the least weight, so every larger one of the user's still comes first. */
const ORDINARY_WEIGHT = 1;

const isOrdinary = ({ efa, accelerator }: NodePool): boolean => !efa && accelerator === undefined;

const takesAnyPod = ({ taints }: NodePool): boolean => !taints.some(keepsPodsOff);

/** Karpenter breaks a tie by the later name. */
function isTriedBefore(a: NodePool, b: NodePool): boolean {
  const lead = (a.weight ?? 0) - (b.weight ?? 0);
  return lead === 0 ? a.name > b.name : lead > 0;
}

/** Returns the pool as it is when it cannot move ahead without harm. */
function moveAhead(pool: NodePool, pools: NodePool[]): NodePool {
  const moved = { ...pool, weight: ORDINARY_WEIGHT };
  const passed = pools.filter((other) => isTriedBefore(other, pool) && isTriedBefore(moved, other));
  if (passed.some(({ weight }) => weight !== undefined)) return pool;
  if (!takesAnyPod(pool) || !passed.some(({ efa, accelerator }) => efa && !accelerator)) return moved;

  // Karpenter would now serve a pod that requests only EFA from this pool, whose nodes get no EFA plugin.
  const offersEfa = listAllowedTypes(pool.requirements).map(({ name }) => Boolean(instanceType(name)?.efaInterfaces));
  if (!offersEfa.includes(true) || DEVICE_RESOURCES.efa in pool.limits) return moved;
  if (pool.instanceTypes.length > 0 || !offersEfa.includes(false)) return pool;
  return { ...moved, limits: { ...pool.limits, [DEVICE_RESOURCES.efa]: "0" } };
}

/** Puts the ordinary pools before those with EFA or accelerators that no taint guards. The user's weights stay. */
export function orderPools(scope: ConfigLocation, pools: NodePool[]): NodePool[] {
  const exposed = pools.filter((pool) => !isOrdinary(pool) && takesAnyPod(pool));
  const isOurs = (pool: NodePool): boolean => isOrdinary(pool) && pool.weight === undefined;
  const needsWeights = exposed.some(({ weight }) => weight === undefined);
  const ordered = pools.map((pool) => (needsWeights && isOurs(pool) ? moveAhead(pool, pools) : pool));

  const unweighted = pools.filter((pool) => isOurs(pool) && takesAnyPod(pool)).map(({ name }) => name);
  for (const costly of exposed) {
    const behind = ordered.find((pool) => unweighted.includes(pool.name) && isTriedBefore(costly, pool));
    if (!behind) continue;
    scope.warn(
      ["nodePools", costly.name],
      `any pod can start a node of pool "${costly.name}", because it has no taint and is tried before "${behind.name}"`,
      `Give "${behind.name}" a weight. If that is the larger, jobs must select the labels of "${costly.name}".`,
    );
  }
  return ordered;
}
