import { hasBuiltInNvidiaPlugin, tolerationsFor } from "../cluster/labels";
import type { Infrastructure, NodeSet } from "../cluster/model";
import { BUILT_IN_NVIDIA_PLUGIN_LABEL, DEVICE_LABELS, NFD_LABELS, NODE_GROUP_LABEL } from "../facts/labels";
import { eksImageRegistry } from "../facts/regions";
import { dig, unique, type DataMap } from "../../base/data";
import { EVERY_TAINT, tolerating, type Derivation } from "./derivation";

const setsOf = ({ nodeGroups, nodePools }: Infrastructure): NodeSet[] => [...nodeGroups, ...nodePools];
const efaSets = (cluster: Infrastructure): NodeSet[] => setsOf(cluster).filter(({ efa }) => efa);
const neuronSets = (cluster: Infrastructure): NodeSet[] =>
  setsOf(cluster).filter((set) => set.accelerator === "neuron");
const nvidiaSets = (cluster: Infrastructure): NodeSet[] =>
  setsOf(cluster).filter((set) => set.accelerator === "nvidia" && !hasBuiltInNvidiaPlugin(set));

// Nodes that we did not create may have taints that the config does not tell, and lack our labels.
const tolerationsOn = (cluster: Infrastructure, sets: NodeSet[]): DataMap =>
  tolerating(cluster.terraform ? tolerationsFor(sets) : EVERY_TAINT);
const labelsOf = (cluster: Infrastructure, device: keyof typeof NFD_LABELS): string[] =>
  cluster.terraform ? [DEVICE_LABELS[device]] : [DEVICE_LABELS[device], NFD_LABELS[device]];

export const efaPlugin: Derivation = {
  needed: (cluster) => efaSets(cluster).length > 0,
  values(cluster) {
    const registry = eksImageRegistry(cluster.region);
    return {
      ...(registry && { image: { repository: `${registry}/eks/aws-efa-k8s-device-plugin` } }),
      supportedInstanceLabels: { keys: labelsOf(cluster, "efa"), values: ["true"] },
      ...tolerationsOn(cluster, efaSets(cluster)),
    };
  },
};

export const nvidiaPlugin: Derivation = {
  needed: (cluster) => nvidiaSets(cluster).length > 0,
  values(cluster, own) {
    const unlabelled = cluster.terraform
      ? []
      : cluster.nodeGroups.filter(hasBuiltInNvidiaPlugin).map(({ name }) => name);
    const nodeSelectorTerms = labelsOf(cluster, "nvidia").map((key): DataMap => {
      const matchExpressions: DataMap[] = [
        { key, operator: "In", values: ["true"] },
        { key: BUILT_IN_NVIDIA_PLUGIN_LABEL, operator: "DoesNotExist" },
      ];
      if (unlabelled.length > 0)
        matchExpressions.push({ key: NODE_GROUP_LABEL, operator: "NotIn", values: unlabelled });
      return { matchExpressions };
    });
    return {
      ...(dig(own, "gfd", "enabled") === true && { nfd: { enabled: false } }),
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
      ...tolerationsOn(cluster, nvidiaSets(cluster)),
    };
  },
};

export const neuronPlugin: Derivation = {
  needed: (cluster) => neuronSets(cluster).length > 0,
  values(cluster) {
    const sets = neuronSets(cluster);
    const listed = cluster.terraform && sets.length > 0 && sets.every(({ instanceTypes }) => instanceTypes.length > 0);
    const devicePlugin = tolerationsOn(cluster, sets);
    return {
      ...(listed && { neuronInstances: unique(sets.flatMap(({ instanceTypes }) => instanceTypes)).sort() }),
      ...(devicePlugin.tolerations && { devicePlugin }),
    };
  },
};
