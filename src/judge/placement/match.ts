// The scheduler's TaintToleration and NodeAffinity filters, with a third answer for what the repository does not tell.
import { unique } from "../../base/data";
import { agreed, all, any, SOME_VALUE, UNDECIDED } from "./model";
import type { Label, Node, NodeSet, Taint, Truth } from "./model";
import type { Pod, Requirement, Toleration } from "./pod";

const hasVariable = (...texts: string[]): boolean => texts.some((text) => text.includes("${"));
const wholeNumber = (text: string | undefined): bigint | undefined =>
  text !== undefined && /^[+-]?\d+$/.test(text) ? BigInt(text) : undefined;

export function meets({ key, operator, values }: Requirement, label: Label): Truth {
  if (label === UNDECIDED || hasVariable(key)) return undefined;
  if (operator === "Exists") return label !== undefined;
  if (operator === "DoesNotExist") return label === undefined;
  if (label === undefined) return operator === "NotIn";
  if (label === SOME_VALUE) return undefined;
  if (typeof label !== "string") return agreed(label.map((one) => meets({ key, operator, values }, one)));
  if (operator === "In" || operator === "NotIn") {
    if (values.includes(label)) return operator === "In";
    return hasVariable(label, ...values) ? undefined : operator === "NotIn";
  }
  const [have, bound] = [wholeNumber(label), wholeNumber(values[0])];
  if (have === undefined || bound === undefined) return hasVariable(label, ...values) ? undefined : false;
  // Only NodePools have the last two.
  return { Gt: have > bound, Lt: have < bound, Gte: have >= bound, Lte: have <= bound }[operator];
}

function tolerates({ key, operator, value, effect }: Toleration, taint: Taint): Truth {
  const same = (a: string, b: string): Truth => a === b || (hasVariable(a, b) ? undefined : false);
  return all([
    effect === "" || same(effect, taint.effect),
    key === "" || same(key, taint.key),
    operator === "Exists" || (operator === "Equal" ? same(value, taint.value) : undefined),
  ]);
}

const isTolerated = (pod: Pod, taint: Taint): Truth =>
  taint.effect === "PreferNoSchedule" || any(pod.tolerations.map((toleration) => tolerates(toleration, taint)));

export const untolerated = (pod: Pod, set: NodeSet): Taint[] =>
  (set.taints ?? []).filter((taint) => isTolerated(pod, taint) === false);

const meetsAll = (term: Requirement[], node: Node): Truth => all(term.map((one) => meets(one, node.label(one.key))));

/** An empty term matches no node. */
const meetsAffinity = ({ terms }: Pod, node: Node): Truth =>
  terms === undefined || any(terms.map((term) => term.length > 0 && meetsAll(term, node)));

/** The requirements of the selector that a node fails, and those of the affinity if it fails every term. */
export function unmet(pod: Pod, node: Node): { selector: Requirement[]; affinity: Requirement[] | undefined } {
  const failed = (term: Requirement[]): Requirement[] =>
    term.filter((one) => meets(one, node.label(one.key)) === false);
  const affinity = meetsAffinity(pod, node) === false ? pod.terms?.flatMap(failed) : undefined;
  return { selector: failed(pod.selector), affinity };
}

export function runsOn(pod: Pod, set: NodeSet, node: Node): Truth {
  return all([
    set.taints && all(set.taints.map((taint) => isTolerated(pod, taint))),
    meetsAll(pod.selector, node),
    meetsAffinity(pod, node),
    // Karpenter attaches EFA for a pod that requests it.
    ...pod.devices.map((device) => (device === "efa" && set.kind === "nodePool") || node.devices[device]),
  ]);
}

const MOST_VARIANTS = 20_000;

/** The set's nodes, once for each combination of the varying labels that these pods look at. */
export function variantsFor(pods: Pod[], set: NodeSet): Node[] {
  const keys = pods.flatMap(({ selector, terms = [] }) => [selector, ...terms].flat().map(({ key }) => key));
  return unique(keys).reduce((nodes, key) => {
    const values = set.choices.get(key);
    if (!values) return nodes;
    const labels: Label[] = nodes.length * values.length > MOST_VARIANTS ? [SOME_VALUE] : values;
    return nodes.flatMap((node) =>
      labels.map((value): Node => ({ ...node, label: (asked) => (asked === key ? value : node.label(asked)) })),
    );
  }, set.nodes);
}

/** On how many of a set's nodes a pod may run. */
export type Reach = "all" | "some" | "none" | "undecided";

export function reachOf(pod: Pod, set: NodeSet): Reach {
  if (untolerated(pod, set).length > 0) return "none";
  const nodes = variantsFor([pod], set);
  const answers = nodes.map((node) => runsOn(pod, set, node));
  if (any(answers) === false) return "none";
  if (all(answers)) return "all";
  return nodes.some((node, index) => node.certain && answers[index]) ? "some" : "undecided";
}
