import { firstEfaChartFor } from "../../model/facts/efa-chart";
import { runsOn } from "../placement/match";
import { describeNodeSet, type Node, type NodeSet } from "../placement/model";
import type { Workload } from "../placement/workloads";
import type { RenderedRelease } from "../../repository/render/model";
import { dig } from "../../base/data";
import type { Layout } from "../subject/layout";
import type { Report } from "../subject/rule";
import { compareReleases, isBefore } from "../../base/versions";

/** These releases of NVIDIA's plugin turn MOFED on unless told not to, in the program and not in the chart. */
const MOFED_BY_DEFAULT = { from: "0.19.0", before: "0.19.3" };

interface EfaNode {
  set: NodeSet;
  node: Node;
}

const efaNodesOf = ({ pod }: Workload, sets: NodeSet[]): EfaNode[] =>
  sets.flatMap((set) =>
    set.nodes.flatMap((node) => (node.certain && node.devices.efa && runsOn(pod, set, node) ? { set, node } : [])),
  );

function oldEfaChart({ chart, release }: RenderedRelease, nodes: EfaNode[], report: Report): void {
  const [worst] = nodes
    .map(({ set, node }) => ({ set, type: node.instanceType, first: firstEfaChartFor(node.instanceType ?? "") ?? "0" }))
    .sort((a, b) => compareReleases(b.first, a.first));
  if (!worst || !isBefore(chart.version, worst.first)) return;
  const message = `the EFA plugin's chart ${chart.version} is too old for ${worst.type} in ${describeNodeSet(worst.set)}`;
  report.find("plugin-unfit", release.versionAt(), message, `Use ${worst.first} or later.`);
}

function mofed({ chart, release }: RenderedRelease, [shared]: EfaNode[], report: Report): void {
  const byDefault = !isBefore(chart.version, MOFED_BY_DEFAULT.from) && isBefore(chart.version, MOFED_BY_DEFAULT.before);
  if (!shared || release.partialValues || (dig(release.values, "mofedEnabled") ?? byDefault) !== true) return;
  report.find(
    "plugin-unfit",
    release.object.at(["spec", "values", "mofedEnabled"]),
    `NVIDIA's plugin ${chart.version} hands every RDMA device to GPU pods, which clashes with EFA on ${describeNodeSet(shared.set)}`,
    "Set the value `mofedEnabled: false`.",
  );
}

function secondNfd(workloads: Workload[], report: Report): void {
  const releases = new Set(workloads.flatMap(({ role, from }) => (role === "nfd-worker" && from ? from : [])));
  const bundles = ({ chart }: RenderedRelease): boolean => Object.hasOwn(chart.subcharts, "nfd");
  const [first, ...others] = [...releases].sort((a, b) => Number(bundles(a)) - Number(bundles(b)));
  for (const other of others) {
    report.find(
      "nfd-duplicate",
      other.release.object.at(["spec", "values", bundles(other) ? "gfd" : "worker"]),
      `${other.release.object.id} installs a second Node Feature Discovery, beside that of ${first?.release.object.id}`,
      bundles(other) ? "Set the value `nfd.enabled: false`." : "Keep one: each can remove the other's node labels.",
    );
  }
}

/** Daemons that reach their nodes, and go wrong there. */
export function judgeClashes({ sets, workloads }: Layout, report: Report): void {
  secondNfd(workloads, report);
  for (const workload of workloads) {
    const { role, from } = workload;
    // A chart in the repository may only wrap upstream's, so its version tells nothing.
    if (!from || from.release.chart?.type === "local") continue;
    if (role === "efa" && from.chart.name === "aws-efa-k8s-device-plugin")
      oldEfaChart(from, efaNodesOf(workload, sets), report);
    if (role === "nvidia" && from.chart.name === "nvidia-device-plugin")
      mofed(from, efaNodesOf(workload, sets), report);
  }
}
