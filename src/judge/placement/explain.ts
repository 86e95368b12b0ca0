import { DEVICE_RESOURCES } from "../../model/facts/labels";
import { count } from "../../base/terminal";
import { unique } from "../../base/data";
import { unmet, untolerated } from "./match";
import type { NodeTaint } from "../../model/cluster/node-set";
import { describeTaint, type Node, type ExpandedSet } from "./model";
import type { Pod, Requirement } from "./pod";

const MOST_NAMED = 4;

export function brief(items: string[], noun: string): string {
  if (items.length <= MOST_NAMED) return items.join(", ");
  return `${items.slice(0, MOST_NAMED - 1).join(", ")} and ${count(items.length - MOST_NAMED + 1, `other ${noun}`)}`;
}

function describeRequirement({ key, operator, values }: Requirement, node: Node): string {
  const label = node.label(key);
  const found = typeof label === "string" ? ` (here it is ${label})` : "";
  if (operator === "Exists") return `the label ${key}`;
  if (operator === "DoesNotExist") return `no label ${key}`;
  if (operator === "In" && values.length === 1) return `${key}=${values[0]}${found}`;
  const relation = { In: "to be one of", NotIn: "not to be", Gt: "above", Lt: "below" }[operator] ?? operator;
  return `${key} ${relation} ${brief(values, "value")}${found}`;
}

/** What keeps a pod off a node. */
export interface Obstacle {
  /** The first of the pod's fields that has to change. */
  field: "tolerations" | "nodeSelector" | "affinity" | "resources";
  taints: NodeTaint[];
  text: string;
}

export function obstacleTo(pod: Pod, set: ExpandedSet, node: Node): Obstacle {
  const taints = untolerated(pod, set);
  const { selector, affinity } = unmet(pod, node);
  const described = (requirements: Requirement[]): string[] =>
    unique(requirements.map((one) => describeRequirement(one, node)));
  const absent = pod.devices.filter((device) => node.devices[device] === false);
  const named = taints.map(describeTaint).join(" and ");
  const reasons = {
    tolerations: named && `it does not tolerate the ${taints.length > 1 ? "taints" : "taint"} ${named}`,
    nodeSelector: selector.length > 0 && `its node selector needs ${described(selector).join(" and ")}`,
    affinity: affinity && `its node affinity needs ${described(affinity).join(" or ") || "a term that is not empty"}`,
    resources: absent.length > 0 && `it requests ${absent.map((device) => DEVICE_RESOURCES[device]).join(" and ")}`,
  };
  const fields = (Object.keys(reasons) as Obstacle["field"][]).filter((field) => reasons[field]);
  return { field: fields[0] ?? "affinity", taints, text: fields.map((field) => reasons[field]).join(", and ") };
}

/** `setting` names the place that gives the obstacle's field. */
export function remedy({ taints }: Obstacle, setting: string): string {
  const tolerations = taints.map(({ key, effect }) => `\`{key: ${key}, operator: Exists, effect: ${effect}}\``);
  return taints.length > 0 ? `Add ${tolerations.join(" and ")} to ${setting}.` : `Change ${setting}, or the nodes.`;
}
