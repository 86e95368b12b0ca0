// DaemonSets, other than the device plugins, that miss their nodes or do not fit on them.
import { unique } from "../../base/data";
import { describeNodeSet } from "../../model/cluster/node-set";
import { formatAmount } from "../../model/cluster/quantity";
import { any } from "../../model/cluster/truth";
import { listVolumeDrivers } from "../placement/admission";
import { brief, explainObstacles, listDaemonObstacles, sumCosts, type Obstacle } from "../placement/explain";
import { findDaemonReach, runsOn, selects, variantsFor } from "../placement/match";
import { nameType } from "../placement/miss";
import type { Node } from "../placement/model";
import { findOffer } from "../placement/offers";
import type { Device, Pod } from "../placement/pod";
import { readRequest } from "../placement/requests";
import type { SizedSet } from "../placement/sizing";
import { describePrograms, type Workload } from "../placement/workloads";
import type { Layout } from "../subject/layout";
import type { Report } from "../subject/rule";
import { asksForDevice } from "./daemons";

/** Agents that are of use only beside a device. */
const MONITORS: { device: Device; hardware: string; programs: RegExp }[] = [
  { device: "nvidia", hardware: "GPU", programs: /dcgm|nvidia.gpu.exporter/ },
  { device: "neuron", hardware: "Neuron", programs: /neuron-monitor/ },
];

const selectsWindows = ({ selector }: Pod): boolean => selector.some(({ values }) => values.includes("windows"));

function findNearestNode(
  { pod }: Workload,
  sets: SizedSet[],
  isWanted: (node: Node) => boolean,
): [SizedSet, Obstacle[]] | undefined {
  const misses = sets.flatMap((set) =>
    variantsFor([pod], set)
      .filter(isWanted)
      .map((node): [SizedSet, Obstacle[]] => [set, listDaemonObstacles(pod, set, node)]),
  );
  return misses.sort(([, a], [, b]) => sumCosts(a) - sumCosts(b))[0];
}

function judgeMonitors(daemons: Workload[], { sets, unseenGroups, unseenPools }: Layout, report: Report): void {
  for (const { device, hardware, programs } of MONITORS) {
    const monitors = daemons.filter(({ id, template }) => programs.test(describePrograms(id, template)));
    const [first] = monitors;
    if (!first) continue;
    const hasDevice = (node: Node): boolean => node.devices[device] === true;
    const pods = monitors.map(({ pod }) => pod);
    const wanted = sets.filter((set) => asksForDevice(set, device));
    const missed = wanted.filter(
      (set) =>
        any(
          variantsFor(pods, set)
            .filter(hasDevice)
            .flatMap((node) => pods.map((pod) => runsOn(pod, set, node))),
        ) === false,
    );
    // Each set may need a toleration of its own.
    const obstacles = missed.flatMap((set) => findNearestNode(first, [set], hasDevice)?.[1] ?? []);
    if (obstacles.length === 0) continue;
    const found = explainObstacles(obstacles, first.setting);
    const isNowhere = missed.length === wanted.length && unseenGroups.length === 0 && !unseenPools;
    const names = brief(missed.map(describeNodeSet), "node set");
    const message = isNowhere
      ? `runs on no ${hardware} node: on ${names}, ${found.message}`
      : `does not run on ${names}: ${found.message}`;
    report.find(
      "monitor-missing",
      found,
      `${first.id} ${message}`,
      found.fix,
      isNowhere && !first.doubtful ? "error" : "warning",
    );
  }
}

/** Charts ship DaemonSets for nodes that few clusters have, such as Windows, so only a manifest is judged. */
function judgeUnplaced(layout: Layout, report: Report): void {
  if (layout.unseenGroups.length > 0 || layout.unseenPools) return;
  for (const { workload, reaches } of layout.placements) {
    const { id, kind, from, role, template, setting } = workload;
    if (kind !== "DaemonSet" || from || role || reaches.some((reach) => reach !== "none")) continue;
    if (selectsWindows(workload.pod) || MONITORS.some(({ programs }) => programs.test(describePrograms(id, template))))
      continue;
    const [set, obstacles] = findNearestNode(workload, layout.sets, () => true) ?? [];
    if (!set || !obstacles?.length) continue;
    const found = explainObstacles(obstacles, setting);
    report.find(
      "daemon-unschedulable",
      found,
      `${id} runs on no node: on ${describeNodeSet(set)}, ${found.message}`,
      found.fix,
      "warning",
    );
  }
}

/** Karpenter starts no node that is too small for its DaemonSets, but a group does. */
function judgeSize(set: SizedSet, daemons: Workload[], report: Report): void {
  for (const node of set.listNodes([])) {
    const room = set.findRoom(node, "running");
    const type = node.types.find((one) => room.findOverrun(one));
    const resource = type && room.findOverrun(type);
    if (!resource) continue;
    const ask = ({ pod }: Workload): number => (resource === "pods" ? 1 : readRequest(pod.requests, resource).least);
    const askers = daemons.filter((one) => ask(one) > 0 && runsOn(one.pod, set, node)).sort((a, b) => ask(b) - ask(a));
    const [needed, offered] = [
      readRequest(room.facts.daemons, resource).least,
      findOffer(type, room.facts, resource).most,
    ];
    const { at } = (resource === "pods" ? undefined : askers[0]?.setting("resources", resource)) ?? {
      at: set.at(["instanceTypes"]),
    };
    return report.find(
      "daemon-unschedulable",
      at,
      `the DaemonSets of ${describeNodeSet(set)} need ${formatAmount(resource, needed)} ${resource}, but ${nameType(type)} has ` +
        `at most ${formatAmount(resource, offered)}: ${brief(
          askers.map(({ id }) => id),
          "DaemonSet",
        )}`,
      "Lower their requests, keep one of them off the group, or use a larger instance type.",
    );
  }
}

/** A DaemonSet picks its nodes without a look at what they offer. */
function judgeStrays({ id, pod, setting }: Workload, sets: SizedSet[], report: Report): void {
  const strays = sets.filter((set) =>
    variantsFor([pod], set).some((node) => node.certain && selects(pod, set, node) && runsOn(pod, set, node) === false),
  );
  if (strays.length === 0) return;
  const { at, name } = setting("nodeSelector");
  const message = `${id} requests a device, and also selects nodes without it on ${brief(strays.map(describeNodeSet), "node set")}`;
  report.find("daemon-unschedulable", at, message, `Select only the nodes that have it, through ${name}.`, "warning");
}

/** Of two daemons that want one port of a node, the later one stays pending there. */
function judgePorts(daemons: Workload[], sets: SizedSet[], report: Report): void {
  const listening = daemons.filter(({ pod }) => pod.hostPorts.length > 0);
  for (const [index, daemon] of listening.entries()) {
    for (const other of listening.slice(0, index)) {
      const port = daemon.pod.hostPorts.find((one) => other.pod.hostPorts.includes(one));
      const pods = [daemon.pod, other.pod];
      const isShared = (set: SizedSet): boolean =>
        variantsFor(pods, set).some((node) => node.certain && pods.every((pod) => runsOn(pod, set, node)));
      const shared = port === undefined || daemon.id === other.id ? undefined : sets.find(isShared);
      if (!shared) continue;
      report.find(
        "daemon-unschedulable",
        daemon.setting("containers").at,
        `${daemon.id} and ${other.id} both take the host's port ${port} on ${describeNodeSet(shared)}`,
        "Give one of them another port, or keep them on different nodes.",
        daemon.doubtful || other.doubtful ? "warning" : "error",
      );
    }
  }
}

/** The scheduler may put a pod on a node where nothing can mount its volume. */
function judgeVolumeDrivers(daemons: Workload[], { placements, index }: Layout, report: Report): void {
  for (const { workload, homes } of placements) {
    for (const driver of homes.length > 0 && workload.replicas > 0 ? listVolumeDrivers(workload, index) : []) {
      const agents = daemons.filter(({ template }) => JSON.stringify(template).includes(`/plugins/${driver}/`));
      const pods = agents.map(({ pod }) => pod);
      const [agent] = agents.filter(({ pod }) => !selectsWindows(pod));
      const bare = unique(homes.map(({ set }) => set)).filter((set) =>
        pods.every((pod) => findDaemonReach(pod, set) === "none"),
      );
      const [set, obstacles] = (agent && findNearestNode(agent, bare, () => true)) ?? [];
      if (!agent || !set || !obstacles?.length) continue;
      const found = explainObstacles(obstacles, agent.setting);
      const message = `${workload.id} cannot mount its volume on ${describeNodeSet(set)}, because ${agent.id} does not run there: ${found.message}`;
      const isCertain = homes.every((home) => bare.includes(home.set)) && !agent.doubtful && !workload.doubtful;
      report.find("daemon-unschedulable", found, message, found.fix, isCertain ? "error" : "warning");
    }
  }
}

export function judgeDaemonFit(layout: Layout, report: Report): void {
  const daemons = layout.workloads.filter(({ kind }) => kind === "DaemonSet");
  judgeMonitors(daemons, layout, report);
  judgeUnplaced(layout, report);
  judgePorts(daemons, layout.sets, report);
  judgeVolumeDrivers(daemons, layout, report);
  for (const daemon of daemons.filter(({ pod }) => pod.devices.length > 0)) judgeStrays(daemon, layout.sets, report);
  for (const set of layout.sets.filter(({ kind }) => kind === "nodeGroup")) judgeSize(set, daemons, report);
}
