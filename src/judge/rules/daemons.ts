import { installsObjects } from "../../repository/cluster/terraform-installs";
import { brief, explainObstacles, listDaemonObstacles } from "../placement/explain";
import { runsOn, variantsFor } from "../placement/match";
import { describeNodeSet } from "../../model/cluster/node-set";
import { choosesTypes } from "../../model/cluster/pool-types";
import { any } from "../../model/cluster/truth";
import type { Node, ExpandedSet } from "../placement/model";
import type { Device } from "../placement/pod";
import type { Workload } from "../placement/workloads";
import { unique } from "../../base/data";
import type { RuleId } from "../findings/catalog";
import type { Layout } from "../subject/layout";
import type { Report, Subject } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects, unrendered } from "../subject/unread";

interface Plugin {
  device: Device;
  name: string;
  hardware: string;
  chart: string;
  /** The names of charts, add-ons and DaemonSets that may offer the device in a way that we do not follow. */
  alternatives: RegExp;
}

const PLUGINS: Plugin[] = [
  { device: "efa", name: "EFA", hardware: "EFA interface", chart: "aws-efa-k8s-device-plugin", alternatives: /dranet/ },
  {
    device: "nvidia",
    name: "NVIDIA",
    hardware: "NVIDIA GPU",
    chart: "nvidia-device-plugin",
    alternatives: /gpu-operator|nvidia\S*-dra|dra-driver-nvidia|^hami/,
  },
  {
    device: "neuron",
    name: "Neuron",
    hardware: "Neuron device",
    chart: "neuron-helm-chart",
    alternatives: /neuron\S*-dra/,
  },
];

/** The nodes that are at fault for certain: those that surely exist, or all if every kind is. */
function faulty(nodes: Node[], isFaulty: (node: Node) => boolean): Node[] {
  const found = nodes.filter(isFaulty);
  return found.length === nodes.length ? found : found.filter(({ certain }) => certain);
}

/** The set, or the instance types in it when the others are not concerned. */
function describeNodes(set: ExpandedSet, nodes: Node[]): string {
  const types = unique(nodes.flatMap((node) => node.types));
  const some = types.length > 0 && types.length < set.listNodes([]).flatMap((node) => node.types).length;
  return `${describeNodeSet(set)}${some ? ` (${brief(types, "type")})` : ""}`;
}

function reportUncovered(
  rule: RuleId,
  what: string,
  daemons: Workload[],
  set: ExpandedSet,
  needs: (node: Node) => boolean,
  report: Report,
): void {
  const nodes = variantsFor(
    daemons.map(({ pod }) => pod),
    set,
  );
  const covered = (node: Node): boolean | undefined => any(daemons.map(({ pod }) => runsOn(pod, set, node)));
  const bare = faulty(nodes, (node) => needs(node) && covered(node) === false);
  const [[node], [daemon]] = [bare, daemons];
  if (!node || !daemon) {
    const undecided = nodes.some((one) => needs(one) && covered(one) === undefined);
    if (undecided) report.skip(rule, `the repository does not tell whether ${what} runs on ${describeNodeSet(set)}`);
    return;
  }
  const found = explainObstacles(listDaemonObstacles(daemon.pod, set, node), daemon.setting);
  report.find(
    rule,
    found,
    `${what} (${daemon.id}) does not run on ${describeNodes(set, bare)}: ${found.message}`,
    found.fix,
    daemons.some(({ doubtful }) => doubtful) ? "warning" : undefined,
  );
}

function reportAbsent(subject: Subject, plugin: Plugin, set: ExpandedSet, report: Report): void {
  const { cluster, terraform, declared } = subject;
  const what = `the ${plugin.name} device plugin`;
  const unread = unrendered(subject).some(({ chartName, name }) => `${chartName} ${name}`.includes(plugin.device));
  if (unread || hasFailedBuild(cluster)) {
    return report.skip("plugin-missing", `${what} may be in a part that could not be read`);
  }
  // Only where we write the Terraform is it certain that nothing but Flux installs charts.
  const certain = declared.config && terraform && !installsObjects(terraform) && !hasOutsideObjects(cluster);
  report.find(
    "plugin-missing",
    set.at([]),
    `nothing in the repository runs ${what}, so pods cannot use the ${plugin.hardware}s of ${describeNodeSet(set)}`,
    `Add a HelmRelease of the chart ${plugin.chart}.`,
    certain ? "error" : "warning",
  );
}

function reportMisplaced({ device, name, hardware }: Plugin, daemon: Workload, set: ExpandedSet, report: Report): void {
  const builtIn = device === "nvidia" && set.amiFamily === "bottlerocket";
  const stray = faulty(
    variantsFor([daemon.pod], set),
    (node) => (builtIn || node.devices[device] === false) && runsOn(daemon.pod, set, node) === true,
  );
  if (stray.length === 0) return;
  const why = stray.some(({ devices }) => devices[device])
    ? "Bottlerocket has that plugin built in"
    : `there is no ${hardware}`;
  const { at, name: setting } = daemon.setting("affinity");
  const message = `the ${name} device plugin (${daemon.id}) also runs on ${describeNodes(set, stray)}, where ${why}`;
  report.find("plugin-misplaced", at, message, `Select only the nodes that need it, through ${setting}.`);
}

/** A pool that asks for no accelerator may only have failed to rule them out. */
export const asksForDevice = (set: ExpandedSet, device: Device): boolean =>
  (device === "efa" || set.kind === "nodeGroup" || set.requirements.some(choosesTypes)) &&
  set.listNodes([]).some(({ devices }) => devices[device] === true);

export function judgeDaemons(subject: Subject, { sets, workloads }: Layout, report: Report): void {
  const workers = workloads.filter(({ role }) => role === "nfd-worker");
  for (const set of workers.length > 0 ? sets : []) {
    reportUncovered("nfd-worker-missing", "NFD's worker", workers, set, () => true, report);
  }
  const names = [...subject.cluster.releases.map(({ chartName }) => chartName), ...workloads.map(({ id }) => id)];
  for (const plugin of PLUGINS) {
    const { device } = plugin;
    const daemons = workloads.filter(({ role }) => role === device);
    const alternative = names.find((name) => plugin.alternatives.test(name));
    for (const set of sets) {
      for (const daemon of daemons) reportMisplaced(plugin, daemon, set, report);
      const needs = ({ devices }: Node): boolean => devices[device] === true;
      if (!asksForDevice(set, device) || (device === "nvidia" && set.amiFamily === "bottlerocket")) continue;
      const what = `the ${plugin.name} device plugin`;
      if (alternative) report.skip("plugin-missing", `${alternative} may stand in for ${what}`);
      else if (daemons.length > 0) reportUncovered("plugin-missing", what, daemons, set, needs, report);
      // An image that we do not know may bring NVIDIA's plugin, as Bottlerocket's does.
      else if (device !== "nvidia" || set.amiFamily) reportAbsent(subject, plugin, set, report);
    }
  }
}
