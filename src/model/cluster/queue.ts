// A cluster's Kueue objects, with everything decided.
import type { Taint } from "../config/fields";

/** The ResourceFlavor of one node group or pool. */
export interface Flavor {
  kind: "nodeGroup" | "nodePool";
  name: string;
  labels: Record<string, string>;
  /** Kueue adds a toleration of each to the pods that it admits. */
  taints: Taint[];
}

/** A ClusterQueue, and a LocalQueue of the same name in each namespace. */
export interface Queue {
  name: string;
  namespaces: string[];
  /** It shares nodes with another queue, and so borrows what that one leaves idle. */
  sharesNodes: boolean;
  resources: string[];
  /** Kueue tries them in this order. */
  flavors: { flavor: Flavor; quotas: { name: string; nominalQuota: string }[] }[];
}
