// The scheduler's TaintToleration and NodeAffinity filters, with a third answer for what the repository does not tell.
import { unique } from "../../base/data";
import { hasVariable, meets, SOME_VALUE, type Label } from "../../model/cluster/label-match";
import type { NodeTaint } from "../../model/cluster/node-set";
import { all, any, type Truth } from "../../model/cluster/truth";
import type { Node, ExpandedSet } from "./model";
import type { Pod, Requirement, Toleration } from "./pod";

function tolerates({ key, operator, value, effect }: Toleration, taint: NodeTaint): Truth {
  const same = (a: string, b: string): Truth => a === b || (hasVariable(a, b) ? undefined : false);
  return all([
    effect === "" || same(effect, taint.effect),
    key === "" || same(key, taint.key),
    operator === "Exists" || (operator === "Equal" ? same(value, taint.value ?? "") : undefined),
  ]);
}

const isTolerated = (pod: Pod, taint: NodeTaint): Truth =>
  taint.effect === "PreferNoSchedule" || any(pod.tolerations.map((toleration) => tolerates(toleration, taint)));

export const untolerated = (pod: Pod, set: ExpandedSet): NodeTaint[] =>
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

export function runsOn(pod: Pod, set: ExpandedSet, node: Node): Truth {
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
export function variantsFor(pods: Pod[], set: ExpandedSet): Node[] {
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

export function reachOf(pod: Pod, set: ExpandedSet): Reach {
  if (untolerated(pod, set).length > 0) return "none";
  const nodes = variantsFor([pod], set);
  const answers = nodes.map((node) => runsOn(pod, set, node));
  if (any(answers) === false) return "none";
  if (all(answers)) return "all";
  return nodes.some((node, index) => node.certain && answers[index]) ? "some" : "undecided";
}
