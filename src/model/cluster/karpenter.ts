import { DEFAULT_NAMESPACE } from "../apps/catalog";
import { textAt } from "../../base/data";
import type { NodePool } from "./model";
import type { PoolSurroundings } from "./node-pools";
import type { ConfigLocation } from "./config-location";
import type { KarpenterNames } from "./terraform-model";

/** Undefined when the app is off. */
export function resolveKarpenter(
  scope: ConfigLocation,
  cluster: PoolSurroundings,
  pools: NodePool[],
): KarpenterNames | undefined {
  const { name, settings } = cluster;
  const app = settings.apps?.karpenter;
  if (typeof app !== "object") return undefined;
  const names = {
    namespace: app.namespace ?? DEFAULT_NAMESPACE,
    // Terraform follows a name given in the values, so that the two cannot differ.
    serviceAccount: textAt(app.values, "serviceAccount", "name") || "karpenter",
    controllerRole: `${name}-karpenter`,
  };
  if (cluster.builds) {
    const own = { nodeRole: `${name}-karpenter-node`, interruptionQueue: `${name}-karpenter` };
    return { ...names, ...own, serviceAccountRole: undefined };
  }

  const { nodeRole, interruptionQueue, serviceAccountRole, ...selectors } = settings.karpenter ?? {};
  if (!nodeRole && pools.length > 0) {
    const message = `the node pools of ${scope.subject} need karpenter.nodeRole, because terraform is false`;
    scope.error(["karpenter", "nodeRole"], message, "Set it to the name of the IAM role of Karpenter's nodes.");
  }
  if (!interruptionQueue && pools.some(({ spot }) => spot)) {
    const message = "without an interruption queue, spot nodes are taken away undrained";
    scope.warn(["karpenter", "interruptionQueue"], message, "Set karpenter.interruptionQueue.");
  }
  for (const key of ["subnetSelector", "securityGroupSelector"] as const) {
    const selector = selectors[key];
    const wrongKind =
      Array.isArray(selector) && selector.some((id) => id.startsWith("sg-") === (key === "subnetSelector"));
    if (wrongKind) scope.error(["karpenter", key], `${key} lists an id of the other kind`, "Swap the two lists.");
    if (selector && Object.keys(selector).length === 0) {
      scope.error(["karpenter", key], `${key} selects nothing`, "Give tags or ids, or remove it.");
    }
  }
  return { ...names, nodeRole: nodeRole ?? "", interruptionQueue, serviceAccountRole };
}
