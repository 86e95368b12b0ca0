import { keepsPodsOff, tolerationsFor } from "./labels";
import type { Controllers, NodeGroup } from "./model";
import type { ConfigLocation } from "./config-location";

/** Controllers run on `system`, else on any untainted group. Never on a pool: Karpenter is one of them. */
export function resolveControllers(scope: ConfigLocation, groups: NodeGroup[], builds: boolean): Controllers {
  const system = groups.filter(({ name }) => name === "system");
  const open = groups.filter(({ taints }) => !taints.some(keepsPodsOff));
  // The sizes of groups that we only describe are often left out.
  const hasNodes = ({ desiredSize }: NodeGroup): boolean => !builds || desiredSize > 0;
  const hosts = system.some(hasNodes) ? system : open.filter(hasNodes);
  if (hosts.length === 0 && (builds || groups.length > 0)) {
    const why = system.length > 0 ? `node group "system" has no nodes` : `there is no node group "system"`;
    scope.error(
      ["nodeGroups", "system"],
      `Flux, CoreDNS and Karpenter have nowhere to run in ${scope.subject}: ${why}, and no untainted group has any nodes`,
      "Give a node group named system, or one without taints, a minSize of 2.",
    );
  }
  const nodes = hosts.reduce((sum, { desiredSize }) => sum + desiredSize, 0);
  const zones = new Set(hosts.flatMap((group) => group.zones));
  const unknown = !builds && nodes === 0;
  return {
    nodeGroups: hosts.map(({ name }) => name),
    tolerations: tolerationsFor(hosts),
    redundant: unknown || (nodes > 1 && zones.size > 1),
  };
}
