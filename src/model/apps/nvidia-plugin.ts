import { dig, type DataMap } from "../../base/data";
import { hasBuiltInNvidiaPlugin } from "../cluster/labels";
import { BUILT_IN_NVIDIA_PLUGIN_LABEL, NODE_GROUP_LABEL } from "../facts/labels";
import type { Derivation } from "./derivation";
import { listDeviceLabels } from "./facts";
import { matchUnlabelledGpus, requireNodes } from "./reach";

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
  return {
    ...(dig(own, "gfd", "enabled") === true && { nfd: { enabled: false } }),
    affinity: requireNodes([...nodeSelectorTerms, ...matchUnlabelledGpus(cluster, "nvidiaWithoutPlugin")]),
    ...declared,
  };
};
