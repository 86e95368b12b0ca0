import { dig, type DataMap } from "../../base/data";
import { hasBuiltInNvidiaPlugin } from "../cluster/labels";
import {
  BUILT_IN_NVIDIA_PLUGIN_LABEL,
  KARPENTER_TYPE_PREFIX,
  NODE_GROUP_LABEL,
  NODE_POOL_LABEL,
} from "../facts/labels";
import type { Derivation } from "./derivation";
import { listDeviceLabels } from "./facts";
import { isUnlabelledPool, selectNodeSets } from "./reach";

export const deriveNvidiaValues: Derivation = (declared, own, cluster) => {
  const unlabelled = cluster.terraform ? [] : cluster.nodeGroups.filter(hasBuiltInNvidiaPlugin).map(({ name }) => name);
  const nodeSelectorTerms = listDeviceLabels(cluster, "nvidia").map((key): DataMap => {
    const matchExpressions: DataMap[] = [
      { key, operator: "In", values: ["true"] },
      { key: BUILT_IN_NVIDIA_PLUGIN_LABEL, operator: "DoesNotExist" },
    ];
    if (unlabelled.length > 0) matchExpressions.push({ key: NODE_GROUP_LABEL, operator: "NotIn", values: unlabelled });
    return { matchExpressions };
  });
  const pools = selectNodeSets(cluster, "nvidiaWithoutPlugin").filter(isUnlabelledPool);
  if (pools.length > 0) {
    const values = pools.map(({ name }) => name);
    const matchExpressions = [
      { key: NODE_POOL_LABEL, operator: "In", values },
      { key: `${KARPENTER_TYPE_PREFIX}gpu-manufacturer`, operator: "In", values: ["nvidia"] },
    ];
    nodeSelectorTerms.push({ matchExpressions });
  }
  return {
    ...(dig(own, "gfd", "enabled") === true && { nfd: { enabled: false } }),
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    ...declared,
  };
};
