// A cluster is the built-in defaults, then `defaults`, then its own keys.
import { isDataMap, put, sortedEntries, type Data, type DataMap } from "../../base/data";

/** The maps whose entries `false` removes. */
export const ENTRY_MAPS = [
  "nodeGroups",
  "nodePools",
  "addons",
  "apps",
  "accessEntries",
  "podIdentityAssociations",
  "storage",
  "queues",
];

// Frozen for gitops-init/v1: a change here would replace users' nodes.
const BUILT_IN_APPS: DataMap = { karpenter: {}, "node-feature-discovery": {}, "aws-efa-k8s-device-plugin": {} };
const BUILT_IN: DataMap = {
  nodeGroups: {
    system: { instanceTypes: ["m6i.large"], minSize: 2, maxSize: 4, taints: ["CriticalAddonsOnly=true:NoSchedule"] },
  },
  nodePools: { general: { limits: { cpu: "256" } } },
  addons: { "vpc-cni": {}, coredns: {}, "kube-proxy": {}, "eks-pod-identity-agent": {} },
  apps: BUILT_IN_APPS,
};

/** Maps merge, anything else replaces, and `null` removes an inherited key. With nothing to remove, it stays. */
export function overlay(under: DataMap, over: DataMap): DataMap {
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const old = Object.hasOwn(merged, key) ? merged[key] : undefined;
    if (value === null && old !== undefined && old !== null) delete merged[key];
    else put(merged, key, isDataMap(old) && isDataMap(value) ? overlay(old, value) : value);
  }
  return merged;
}

/** One spelling for on (a map) and one for off (`false`, which also keeps out an app that a node would bring). */
function normalised(layer: DataMap): DataMap {
  const spelt = (entry: Data): Data => (entry === true ? {} : (entry ?? false));
  const result = { ...layer };
  if (layer.terraform === true) result.terraform = {};
  for (const name of ENTRY_MAPS) {
    const entries = layer[name];
    if (isDataMap(entries)) result[name] = Object.fromEntries(Object.entries(entries).map(([k, v]) => [k, spelt(v)]));
  }
  return result;
}

export function mergeLayers(defaults: DataMap, own: DataMap): DataMap {
  const layers = [defaults, own].map(normalised);
  const { terraform } = layers.reduce(overlay);
  return layers.reduce(overlay, terraform === false ? { apps: BUILT_IN_APPS } : BUILT_IN);
}

/** The entries that are on, sorted by name. */
export function enabled<T extends object>(entries: Record<string, T | boolean> | undefined): [string, T][] {
  return sortedEntries(entries ?? {}).filter((entry): entry is [string, T] => typeof entry[1] === "object");
}
