// Whether a pod gets a node from a set: by taints, labels and room together.
import { unique } from "../../base/data";
import { all } from "../../model/cluster/truth";
import { isRestrictedLabel } from "./labels";
import { selects, untolerated, variantsFor, type Reach } from "./match";
import type { Node } from "./model";
import type { View } from "./offers";
import { listRequirements, type Pod } from "./pod";
import type { Room, TypeName } from "./room";
import { viewAtLaunch, type SizedSet } from "./sizing";
import { deriveExactLabel } from "./type-labels";

/** A kind of node, with those of its types that may take a pod. */
export interface Home {
  set: SizedSet;
  node: Node;
  types: TypeName[];
}

export interface Fit {
  reach: Reach;
  homes: Home[];
}

const NO_FIT: Fit = { reach: "none", homes: [] };

/** The first of a pool's `minValues` that these types fall short of, with the number of values that they have. */
export function findShortChoice(
  set: SizedSet,
  types: TypeName[],
): { key: string; least: number; found: number } | undefined {
  const counts = set.leastChoices.map(([key, least]) => {
    const values = types.flatMap((type) => deriveExactLabel(type, key) ?? []);
    return { key, least, found: values.every((value) => typeof value === "string") ? unique(values).length : Infinity };
  });
  return counts.find(({ least, found }) => found < least);
}

/** A node that Karpenter starts for a pod is of no use if the pod then does not fit on it. */
function sortTypes({ requests }: Pod, set: SizedSet, node: Node, view: View): ReturnType<Room["sortTypes"]> {
  const sorted = set.findRoom(node, view).sortTypes(requests);
  // On a running node, only devices may be scarcer than Karpenter expects.
  const devices = Object.entries(view === "launch" ? requests : {}).filter(([resource]) => resource.includes("/"));
  if (devices.length === 0 || sorted.possible.length === 0) return sorted;
  const running = new Set(set.findRoom(node, "running").sortTypes(Object.fromEntries(devices)).possible);
  const keep = (types: TypeName[]): TypeName[] => types.filter((type) => running.has(type));
  return { sure: keep(sorted.sure), possible: keep(sorted.possible) };
}

/** Leaves out Karpenter's `minValues`, which concern the set as a whole. */
export function matchNodes(pod: Pod, set: SizedSet, view: View): Fit {
  if (untolerated(pod, set).length > 0) return NO_FIT;
  if (view === "launch" && listRequirements(pod).some(({ key }) => isRestrictedLabel(key))) return NO_FIT;
  const homes: Home[] = [];
  let [isSure, isEverywhere] = [false, true];
  for (const node of variantsFor([pod], set)) {
    const selected = all([selects(pod, set, node), view === "running" || selects(pod, set, viewAtLaunch(set, node))]);
    const { sure = [], possible = [] } = selected === false ? {} : sortTypes(pod, set, node, view);
    if (possible.length > 0) homes.push({ set, node, types: possible });
    isSure ||= selected === true && node.certain && sure.length > 0;
    isEverywhere &&= selected === true && sure.length === set.findRoom(node, view).usable.length;
  }
  if (homes.length === 0) return NO_FIT;
  return { reach: isEverywhere ? "all" : isSure ? "some" : "undecided", homes };
}

export const chooseView = ({ scalesForPods }: SizedSet): View => (scalesForPods ? "launch" : "running");

function findOneFit(pod: Pod, set: SizedSet, view: View): Fit {
  const fit = matchNodes(pod, set, view);
  if (view === "running" || set.leastChoices.length === 0) return fit;
  return findShortChoice(
    set,
    fit.homes.flatMap(({ types }) => types),
  )
    ? NO_FIT
    : fit;
}

const BEST_FIRST: Reach[] = ["all", "some", "undecided", "none"];

/** `pods` are the forms that one pod may take, of which the best counts. */
export function findFit(pods: Pod[], set: SizedSet, view = chooseView(set)): Fit {
  const fits = pods.map((pod) => findOneFit(pod, set, view));
  const reach = BEST_FIRST.find((one) => fits.some((fit) => fit.reach === one)) ?? "none";
  return { reach, homes: fits.flatMap(({ homes }) => homes) };
}
