// Puts into words what keeps a pod off a node by its taints and labels, and how to mend it.
import { distance } from "fastest-levenshtein";
import { unique } from "../../base/data";
import { located, type Located } from "../../base/located";
import { count } from "../../base/terminal";
import { meets, type Label } from "../../model/cluster/label-match";
import { describeNodeSet } from "../../model/cluster/node-set";
import {
  ARCHITECTURE_LABEL,
  DEVICE_RESOURCES,
  INSTANCE_TYPE_LABEL,
  NODE_GROUP_LABEL,
  NODE_POOL_LABEL,
} from "../../model/facts/labels";
import { isStartupTaint } from "../../model/facts/startup-taints";
import { listGivenLabels } from "./labels";
import { unmet, untolerated } from "./match";
import { describeTaint, type ExpandedSet, type Node } from "./model";
import type { Pod, PodField, Requirement } from "./pod";
import { TYPE_TRAIT_LABELS } from "./type-labels";
import type { FindSetting } from "./workloads";

const MOST_NAMED = 4;

export function brief(items: string[], noun: string): string {
  if (items.length <= MOST_NAMED) return items.join(", ");
  return `${items.slice(0, MOST_NAMED - 1).join(", ")} and ${count(items.length - MOST_NAMED + 1, `other ${noun}`)}`;
}

/** One thing that keeps a pod off a node. */
export interface Obstacle {
  text: string;
  /** The lower it is, the likelier that this is the node that was meant, and the obstacle a slip. */
  cost: number;
  locate(setting: FindSetting): PodField;
  /** `setting` names the place that `locate` gives. */
  fix(setting: string): string;
}

export const COSTS = { taint: 1, slip: 1.5, shortage: 2, otherValue: 4, absent: 5 };

export function listTaintObstacles(pod: Pod, set: Pick<ExpandedSet, "taints" | "startupTaints">): Obstacle[] {
  const taints = untolerated(pod, set);
  if (taints.length === 0) return [];
  const tolerations = taints.map(({ key, effect }) => `\`{key: ${key}, operator: Exists, effect: ${effect}}\``);
  const isForStartup = taints.every((taint) => isStartupTaint(taint.key) && !set.startupTaints.includes(taint));
  const obstacle: Obstacle = {
    text: `it does not tolerate the ${taints.length > 1 ? "taints" : "taint"} ${taints.map(describeTaint).join(" and ")}`,
    cost: COSTS.taint * taints.length,
    locate: (setting) => setting("tolerations"),
    fix: (setting) =>
      isForStartup ? "Move that to the pool's `startupTaints`." : `Add ${tolerations.join(" and ")} to ${setting}.`,
  };
  return [obstacle];
}

const listValues = (label: Label): readonly string[] =>
  typeof label === "string" ? [label] : typeof label === "object" ? label : [];

export function describeRequirement({ key, operator, values }: Requirement, label?: Label): string {
  const found = listValues(label).length > 0 ? ` (here it is ${listValues(label).join(" or ")})` : "";
  if (operator === "Exists") return `the label ${key}`;
  if (operator === "DoesNotExist") return `no label ${key}`;
  if (operator === "In" && values.length === 1) return `${key}=${values[0]}${found}`;
  const relation = { In: "to be one of", NotIn: "not to be", Gt: "above", Lt: "below" }[operator] ?? operator;
  return `${key} ${relation} ${brief(values, "value")}${found}`;
}

/** A label by which a pod can select a set. */
export function suggestSelector(set: ExpandedSet): string | undefined {
  if (set.kind === "nodePool") return `\`${NODE_POOL_LABEL}: ${set.name}\``;
  if (set.eksName) return `\`${NODE_GROUP_LABEL}: ${set.eksName}\``;
  const own = Object.entries(set.labels).find(([key, value]) => value !== undefined && !key.endsWith(".present"));
  const [type, ...others] = set.instanceTypes ?? [];
  const [key, value] = own ?? (others.length === 0 ? [INSTANCE_TYPE_LABEL, type] : []);
  return value === undefined ? undefined : `\`${key}: ${JSON.stringify(value)}\``;
}

const measureSlip = (typed: string, meant: string): number =>
  distance(typed.toLowerCase(), meant.toLowerCase()) / Math.max(typed.length, meant.length, 1);

const lastWord = (key: string): string => key.slice(key.indexOf("/") + 1);

/** A label of the node that would meet the requirement, under a key that is much like the one it names. */
function findMeantKey(wanted: Requirement, set: ExpandedSet, node: Node): string | undefined {
  const given = listGivenLabels(set).map(([key]) => key);
  const keys = [...Object.keys(set.labels), ...given, INSTANCE_TYPE_LABEL, ARCHITECTURE_LABEL, ...TYPE_TRAIT_LABELS];
  const isAlike = (key: string): boolean => measureSlip(lastWord(wanted.key), lastWord(key)) <= 1 / 3;
  return keys.find((key) => isAlike(key) && meets({ ...wanted, key }, node.label(key)) === true);
}

function proposeChange(wanted: Requirement, set: ExpandedSet, node: Node): Pick<Obstacle, "cost" | "fix"> {
  const { key, operator, values } = wanted;
  const label = node.label(key);
  const [value] = listValues(label);
  const selector = suggestSelector(set);
  const replace = (setting: string): string =>
    selector ? `In ${setting}, replace ${key} by ${selector}` : `Remove ${key} from ${setting}`;
  if (label === undefined) {
    const meant = findMeantKey(wanted, set, node);
    if (meant) return { cost: COSTS.slip, fix: (setting) => `In ${setting}, change ${key} to ${meant}.` };
    // A value that is the set's name shows which set was meant.
    const cost = values.includes(set.name) ? COSTS.slip : COSTS.absent;
    return { cost, fix: (setting) => `${replace(setting)}, or give ${describeNodeSet(set)} that label.` };
  }
  if (operator !== "In" || value === undefined)
    return { cost: COSTS.otherValue, fix: (setting) => `Remove ${key} from ${setting}.` };
  const hasSuffix = key === NODE_GROUP_LABEL && set.kind === "nodeGroup" && set.namePrefix !== undefined;
  const slip = Math.min(...values.map((one) => measureSlip(one, hasSuffix ? (set.namePrefix ?? "") : value)));
  // Many real types and zones differ by one letter.
  const isSlip = slip <= 1 / 3 && !/instance-|zone|arch/.test(key);
  const cost = (isSlip ? COSTS.slip : COSTS.otherValue) + slip;
  if (hasSuffix)
    return { cost, fix: (setting) => `${replace(setting)}, since Terraform adds a suffix to the group's name.` };
  return { cost, fix: (setting) => `In ${setting}, change the value of ${key} to ${JSON.stringify(value)}.` };
}

/** Says who asks for a label, and where. */
export function attributeObstacle(wanted: Requirement, pod: Pod): { subject: string; locate: Obstacle["locate"] } {
  const { origin, key } = wanted;
  if (origin) return { subject: origin.subject, locate: () => origin };
  if (!pod.selector.includes(wanted)) return { subject: "its node affinity", locate: (setting) => setting("affinity") };
  return { subject: "its node selector", locate: (setting) => setting("nodeSelector", key) };
}

export const sumCosts = (obstacles: Obstacle[]): number => obstacles.reduce((sum, { cost }) => sum + cost, 0);

const EMPTY_TERM: Obstacle = {
  text: "its node affinity needs a term that is not empty",
  cost: COSTS.absent,
  locate: (setting) => setting("affinity"),
  fix: (setting) => `Remove the empty term from ${setting}.`,
};

/** `explain` may give a more particular account of a requirement that the node fails. */
export function listLabelObstacles(
  pod: Pod,
  set: ExpandedSet,
  node: Node,
  explain?: (wanted: Requirement) => Obstacle | undefined,
): Obstacle[] {
  const describe = (wanted: Requirement): Obstacle => {
    const { subject, locate } = attributeObstacle(wanted, pod);
    const text = `${subject} needs ${describeRequirement(wanted, node.label(wanted.key))}`;
    return explain?.(wanted) ?? { text, locate, ...proposeChange(wanted, set, node) };
  };
  const { selector, terms } = unmet(pod, node);
  // One term is enough, so the nearest is the one to mend.
  const [term = []] = (terms ?? [])
    .map((failed) => (failed.length > 0 ? failed.map(describe) : [EMPTY_TERM]))
    .sort((a, b) => sumCosts(a) - sumCosts(b));
  return [...selector.map(describe), ...(terms?.length === 0 ? [EMPTY_TERM] : term)];
}

/** What keeps a DaemonSet's pod off a node. */
export function listDaemonObstacles(pod: Pod, set: ExpandedSet, node: Node): Obstacle[] {
  const absent = pod.devices
    .filter((device) => node.devices[device] === false)
    .map((device) => DEVICE_RESOURCES[device]);
  const devices = absent.map((resource): Obstacle => ({
    text: `it requests ${resource}`,
    cost: COSTS.absent,
    locate: (setting) => setting("resources", resource),
    fix: (setting) => `Remove ${resource} from ${setting}.`,
  }));
  // A daemon is meant for all nodes of a kind, so narrowing it to this set would be no fix.
  const labels = listLabelObstacles(pod, set, node).map((obstacle): Obstacle =>
    obstacle.cost < COSTS.shortage ? obstacle : { ...obstacle, fix: (setting) => `Change ${setting}, or the nodes.` },
  );
  return [...listTaintObstacles(pod, set), ...labels, ...devices];
}

/** The place is that of the first obstacle, and the fix mends them all. */
export function explainObstacles(obstacles: Obstacle[], setting: FindSetting): Located {
  const { at } = obstacles[0]?.locate(setting) ?? setting("affinity");
  const fixes = obstacles.map((one) => one.fix(one.locate(setting).name));
  return located(at, unique(obstacles.map(({ text }) => text)).join(", and "), unique(fixes).join(" "));
}
