import { NODE_GROUP_LABEL, ZONE_LABEL } from "../../model/facts/labels";
import type { Position } from "../../base/located";
import { bringsNvidiaPlugin, kubeletLabels, nodeOf, type Image } from "./labels";
import { SOME_VALUE, type Label, type NodeSet, type Taint, type Truth } from "./model";

/** A managed node group as the Terraform or the config describes it. Undefined stands for what could not be read. */
export interface GroupFacts {
  name: string;
  at: Position;
  /** Its name in EKS. */
  eksName: string | undefined;
  instanceTypes: string[] | undefined;
  zones: string[] | undefined;
  image: Image;
  capacityType: string | undefined;
  efa: Truth;
  labels: [string, Label][];
  /** It may have labels besides these. */
  moreLabels: boolean;
  taints: Taint[] | undefined;
  desiredSize: number | undefined;
  maxSize: number | undefined;
}

export function groupOf(facts: GroupFacts): NodeSet {
  const { name, at, image, zones, taints, desiredSize, maxSize } = facts;
  const fromEks: [string, Label][] = [
    [NODE_GROUP_LABEL, facts.eksName ?? SOME_VALUE],
    ["eks.amazonaws.com/capacityType", facts.capacityType ?? SOME_VALUE],
    ["eks.amazonaws.com/nodegroup-image", SOME_VALUE],
  ];
  const open = (key: string): boolean =>
    key.startsWith("eks.amazonaws.com/sourceLaunchTemplate") ||
    // EKS refuses a group's own label under these names, and Karpenter labels only its own nodes.
    (facts.moreLabels && !/^(eks\.amazonaws\.com|karpenter\.(sh|k8s\.aws))\//.test(key));
  const nodes = (facts.instanceTypes ?? [undefined]).map((type) =>
    nodeOf(type, new Map([...kubeletLabels(type, image), ...fromEks, ...facts.labels]), facts.efa, open),
  );
  return {
    ...{ kind: "nodeGroup", name, at, nodes, taints, desiredSize, maxSize },
    choices: new Map(zones ? [[ZONE_LABEL, zones]] : []),
    builtInNvidiaPlugin: bringsNvidiaPlugin(image),
    incidentalAccelerators: false,
  };
}
