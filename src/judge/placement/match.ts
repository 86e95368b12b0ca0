// The scheduler's TaintToleration and NodeAffinity filters, with a third answer for what the repository does not tell.
import { groupBy, unique } from "../../base/data";
import { hasVariable, meets, SOME_VALUE, type Label } from "../../model/cluster/label-match";
import type { NodeTaint } from "../../model/cluster/node-set";
import { all, any, type Truth } from "../../model/cluster/truth";
import type { Node, ExpandedSet } from "./model";
import { listRequirements, type Pod, type Requirement, type Toleration } from "./pod";

function tolerates({ key, operator, value, effect }: Toleration, taint: NodeTaint): Truth {
  const same = (a: string, b: string): Truth => a === b || (hasVariable(a, b) ? undefined : false);
  return all([
    effect === "" || same(effect, taint.effect),
    key === "" || same(key, taint.key),
    operator === "Exists" || (operator === "Equal" ? same(value, taint.value ?? "") : undefined),
  ]);
}

export const isTolerated = (pod: Pod, taint: NodeTaint): Truth =>
  taint.effect === "PreferNoSchedule" ||
  any([...pod.tolerations.map((toleration) => tolerates(toleration, taint)), pod.mayTolerateMore ? undefined : false]);

export const untolerated = (pod: Pod, set: Pick<ExpandedSet, "taints">): NodeTaint[] =>
  (set.taints ?? []).filter((taint) => isTolerated(pod, taint) === false);

const meetsAll = (term: Requirement[], node: Node): Truth => all(term.map((one) => meets(one, node.label(one.key))));

/** An empty term matches no node. */
const meetsAffinity = ({ terms }: Pod, node: Node): Truth =>
  terms === undefined || any(terms.map((term) => term.length > 0 && meetsAll(term, node)));

/** The requirements of the selector that a node fails, and those of each term of the affinity if it fails them all. */
export function unmet(pod: Pod, node: Node): { selector: Requirement[]; terms: Requirement[][] | undefined } {
  const failed = (term: Requirement[]): Requirement[] =>
    term.filter((one) => meets(one, node.label(one.key)) === false);
  const terms = meetsAffinity(pod, node) === false ? pod.terms?.map(failed) : undefined;
  return { selector: failed(pod.selector), terms };
}

/** Whether a node's taints and labels suit a pod, whatever it requests. */
export function selects(pod: Pod, set: ExpandedSet, node: Node): Truth {
  return all([
    set.taints && all(set.taints.map((taint) => isTolerated(pod, taint))),
    meetsAll(pod.selector, node),
    meetsAffinity(pod, node),
  ]);
}

/** Whether a daemon runs on a node: it selects the node, and the devices that it requests are there. */
export function runsOn(pod: Pod, set: ExpandedSet, node: Node): Truth {
  return all([
    selects(pod, set, node),
    // Karpenter attaches EFA for a pod that requests it.
    ...pod.devices.map((device) => (device === "efa" && set.kind === "nodePool") || node.devices[device]),
  ]);
}

const MOST_VARIANTS = 20_000;

/** These nodes, once for each combination of the varying labels that the requirements look at. */
export function varyLabels(kinds: Node[], requirements: Requirement[], set: ExpandedSet): Node[] {
  return [...groupBy(requirements, ({ key }) => key)].reduce((nodes, [key, asking]) => {
    const values = set.listChoices(key, unique(asking.flatMap((one) => one.values)));
    if (!values) return nodes;
    const labels: Label[] = nodes.length * values.length > MOST_VARIANTS ? [SOME_VALUE] : values;
    return nodes.flatMap((node) =>
      labels.map((value): Node => ({ ...node, label: (asked) => (asked === key ? value : node.label(asked)) })),
    );
  }, kinds);
}

/** The set's nodes, told apart as far as these pods can tell them apart. */
export function variantsFor(pods: Pod[], set: ExpandedSet): Node[] {
  const requirements = pods.flatMap(listRequirements);
  return varyLabels(set.listNodes(requirements), requirements, set);
}

/** On how many of a set's nodes a pod may run. */
export type Reach = "all" | "some" | "none" | "undecided";

export function findDaemonReach(pod: Pod, set: ExpandedSet): Reach {
  if (untolerated(pod, set).length > 0) return "none";
  const nodes = variantsFor([pod], set);
  const answers = nodes.map((node) => runsOn(pod, set, node));
  if (any(answers) === false) return "none";
  if (all(answers)) return "all";
  return nodes.some((node, index) => node.certain && answers[index]) ? "some" : "undecided";
}
