import type { NodePool } from "./model";
import type { PoolCluster } from "./node-pools";
import type { ConfigLocation } from "./config-location";
import type { KarpenterNames, RoleRequest } from "./terraform-model";

/** Returns undefined when the app is off, and so asks for no role. */
export function resolveKarpenter(
  scope: ConfigLocation,
  cluster: PoolCluster,
  pools: NodePool[],
  appRoles: RoleRequest[],
): KarpenterNames | undefined {
  const { name, settings } = cluster;
  const role = appRoles.find(({ boundBy }) => boundBy === "karpenter-module");
  if (!role?.serviceAccount) return undefined;
  const names = { namespace: role.namespace, serviceAccount: role.serviceAccount, controllerRole: role.roleName };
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
