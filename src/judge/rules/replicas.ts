// More pods than their nodes can hold.
import { dig, groupBy, mapAt, textAt, unique } from "../../base/data";
import { located, type Located } from "../../base/located";
import { count } from "../../base/terminal";
import { describeNodeSet, nodeSetId } from "../../model/cluster/node-set";
import { formatAmount } from "../../model/cluster/quantity";
import { DEVICE_RESOURCES } from "../../model/facts/labels";
import type { Severity } from "../findings/catalog";
import { describeShare, listZones, measureHomes, measurePods, sumShares, type Share } from "../placement/capacity";
import { brief } from "../placement/explain";
import type { Home } from "../placement/fit";
import type { Placement } from "../placement/placing";
import { scalarText } from "../placement/pod";
import { readRequest } from "../placement/requests";
import { listNeeds } from "../placement/room";
import { talksToPeers, type Workload } from "../placement/workloads";
import type { Layout } from "../subject/layout";
import type { Report } from "../subject/rule";

export type Shortfall = Located & { severity: Severity };

/** All pods of these kinds are to run for as long as the object exists. */
const isService = ({ kind }: Workload): boolean =>
  /^(Deployment|StatefulSet|ReplicaSet|ReplicationController|Rollout|LeaderWorkerSet)$/.test(kind);

const GPUS_OF_LARGEST_NODES = 8;

/** The smaller pods of a plain Job may be a sweep, whose runs can take turns. */
const waitsForPeers = (workload: Workload): boolean =>
  talksToPeers(workload) || readRequest(workload.pod.requests, DEVICE_RESOURCES.nvidia).least >= GPUS_OF_LARGEST_NODES;

const describeShares = (shares: Share[]): string => brief(shares.map(describeShare), "node set");

function proposeRoom(shares: Share[], most: number, setting: string): string {
  const raise = shares.every(({ set }) => set.kind === "nodePool") ? "Raise that bound" : "Allow more nodes";
  return `${raise}, or lower ${setting}${most > 0 ? ` so that at most ${most} run at once` : ""}.`;
}

function compareWithNodes({ workload, homes }: Placement, { scalesGroups }: Layout): Shortfall | undefined {
  const { pod, replicas, gang, setting } = workload;
  const needs = pod.onePerNode
    ? `needs a node for each of its ${replicas} replicas`
    : `runs ${count(replicas, "pod")} at once`;
  const atMost = measureHomes(homes, measurePods(pod), "maxSize");
  const atStart = scalesGroups ? atMost : measureHomes(homes, measurePods(pod), "desiredSize");
  const [most, first] = [sumShares(atMost), sumShares(atStart)];
  // A group that starts empty is scaled by hand, to a size that the repository does not tell.
  if (replicas <= most && (replicas <= first || atStart.some((share) => share.most === 0))) return undefined;
  const { at, name } = setting("replicas");
  if (replicas <= most) {
    const message = `${needs}, but ${describeShares(atStart)}, and nothing scales it`;
    return { ...located(at, message, proposeRoom(atStart, first, name)), severity: "warning" };
  }
  // Pods that do not wait for each other can take turns.
  const severity = isService(workload) || (gang > most && waitsForPeers(workload)) ? "error" : "warning";
  return { ...located(at, `${needs}, but ${describeShares(atMost)}`, proposeRoom(atMost, most, name)), severity };
}

function compareWithZones({ workload, homes }: Placement): Shortfall | undefined {
  const { pod, replicas, gang, setting } = workload;
  const zones = pod.zoneCaps.length > 0 ? listZones(pod, homes) : undefined;
  const cap =
    zones && pod.zoneCaps.find(({ most, untilZones }) => zones.length < untilZones && replicas > most * zones.length);
  if (!zones || !cap) return undefined;
  const { at, name } = setting("replicas");
  const rule =
    cap.untilZones === Infinity
      ? "its anti-affinity allows one"
      : `its minDomains of ${cap.untilZones} allows ${cap.most}`;
  const message = `runs ${replicas} pods at once, but ${rule} in each zone, and its nodes are in ${zones.join(" and ")}`;
  const fix = `Give it nodes in more zones, or lower ${name} to ${cap.most * zones.length}.`;
  return {
    ...located(at, message, fix),
    severity: isService(workload) || (gang > 0 && waitsForPeers(workload)) ? "error" : "warning",
  };
}

/** Each pod of a part that asks for no less than this one takes up the room of one of its pods. */
function compareGang({ workload }: Placement, { placements }: Layout): Shortfall | undefined {
  const { object, pod, gang, setting } = workload;
  const asksNoLess = ({ workload: other }: Placement): boolean =>
    Object.entries(pod.requests).every(
      ([resource, { least }]) => readRequest(other.pod.requests, resource).least >= least,
    );
  const parts =
    gang > 0
      ? placements.filter((one) => one.workload.object === object && one.workload.gang > 0 && asksNoLess(one))
      : [];
  // The largest part speaks for them all.
  const [largest] = parts.toSorted((a, b) => b.workload.gang - a.workload.gang);
  if (parts.length < 2 || parts.some(({ homes }) => homes.length === 0)) return undefined;
  if (
    largest &&
    largest.workload !== workload &&
    JSON.stringify(largest.workload.pod.requests) === JSON.stringify(pod.requests)
  )
    return undefined;
  const shares = measureHomes(
    parts.flatMap(({ homes }) => homes),
    measurePods({ ...pod, onePerNode: false }),
    "maxSize",
  );
  const [needed, most] = [parts.reduce((sum, one) => sum + one.workload.gang, 0), sumShares(shares)];
  if (needed <= most) return undefined;
  const { at, name } = setting("replicas");
  const message = `needs ${needed} pods at once with the job's other parts, but ${describeShares(shares)}`;
  return { ...located(at, message, proposeRoom(shares, most, name)), severity: "error" };
}

export function findShortfall(placement: Placement, layout: Layout): Shortfall | undefined {
  const { replicas, gang } = placement.workload;
  const alone = replicas > 1 ? (compareWithZones(placement) ?? compareWithNodes(placement, layout)) : undefined;
  return alone?.severity === "error" || gang === 0 ? alone : (compareGang(placement, layout) ?? alone);
}

/** A Deployment that may take no pod down has to start a new one first. */
export function judgeRollout({ workload, homes }: Placement, report: Report): void {
  const { id, kind, object, pod, replicas, setting } = workload;
  const strategy = dig(object?.value, "spec", "strategy");
  if (kind !== "Deployment" || textAt(strategy, "type") === "Recreate" || (!pod.onePerNode && pod.devices.length === 0))
    return;
  const { maxUnavailable = "25%", maxSurge = "25%" } = mapAt(strategy, "rollingUpdate");
  const unavailable =
    typeof maxUnavailable === "string" ? Math.floor((parseFloat(maxUnavailable) * replicas) / 100) : maxUnavailable;
  if (unavailable !== 0 || parseFloat(scalarText(maxSurge)) === 0) return;
  const shares = measureHomes(homes, measurePods(pod), "maxSize");
  if (sumShares(shares) !== replicas) return;
  report.find(
    "workload-rollout",
    setting("replicas").at,
    `${id} can never roll out a change: it starts a new pod before it stops an old one, and ${describeShares(shares)}`,
    "Set `strategy.rollingUpdate.maxUnavailable: 1`, or allow one more node.",
  );
}

const sumNeed = (placements: Placement[], resource: string): number =>
  placements.reduce(
    (sum, { workload: { pod, replicas } }) =>
      sum + replicas * (resource === "pods" ? 1 : readRequest(pod.requests, resource).least),
    0,
  );

const isBounded = ({ homes }: Placement): boolean =>
  homes.every(({ set }) => (set.kind === "nodeGroup" ? set.maxSize !== undefined : Object.keys(set.limits).length > 0));

/** Services that each fit, and that together ask for more than the only nodes which take them. */
export function judgeTotals(placements: Placement[], { scalesGroups }: Layout, report: Report): void {
  const services = placements.filter((one) => isService(one.workload) && !one.workload.doubtful && isBounded(one));
  const listSets = ({ homes }: Placement): string[] => unique(homes.map(({ set }) => nodeSetId(set)));
  for (const [first] of groupBy(services, (one) => listSets(one).join()).values()) {
    const names = listSets(first);
    const inside = services.filter((one) => listSets(one).every((name) => names.includes(name)));
    const needs = unique(
      inside.flatMap(({ workload }) => listNeeds(workload.pod.requests).map(([resource]) => resource)),
    );
    const homes = unique(inside.flatMap((one) => one.homes));
    // More types never hold less, and a pool has hundreds, so one of each home is tried first.
    const sample = homes.map((home) => ({ ...home, types: home.types.slice(0, 1) }));
    const isFixed = !scalesGroups && homes.every(({ set }) => set.kind === "nodePool" || Boolean(set.desiredSize));
    for (const resource of inside.length > 1 ? needs : []) {
      const measure = (among: Home[]): Share[] =>
        measureHomes(among, (room, type) => room.findFree(type, resource).most, isFixed ? "desiredSize" : "maxSize");
      const asked = sumNeed(inside, resource);
      if (asked <= sumShares(measure(sample))) continue;
      const shares = measure(homes);
      const [offered, [share]] = [sumShares(shares), shares];
      if (asked <= offered || !share) continue;
      const askers = inside
        .filter((one) => sumNeed([one], resource) > 0)
        .sort((a, b) => sumNeed([b], resource) - sumNeed([a], resource));
      const where = shares.map(({ set, bound }) => `${describeNodeSet(set)} at ${bound}`);
      report.find(
        "nodes-overbooked",
        share.set.at([share.set.kind === "nodePool" ? "limits" : isFixed ? "desiredSize" : "maxSize"]),
        `${brief(
          askers.map(({ workload }) => workload.id),
          "workload",
        )} need ${formatAmount(resource, asked)} ${resource} together, ` +
          `but the nodes that take them have at most ${formatAmount(resource, offered)}: ${brief(where, "node set")}`,
        "Allow more or larger nodes, or let some of these run elsewhere.",
      );
      break;
    }
  }
}
