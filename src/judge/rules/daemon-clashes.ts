import { describeNodeSet } from "../../model/cluster/node-set";
import { runsOn, variantsFor } from "../placement/match";
import type { ExpandedSet } from "../placement/model";
import type { Workload } from "../placement/workloads";
import type { RenderedRelease } from "../../repository/render/model";
import { dig } from "../../base/data";
import type { Layout } from "../subject/layout";
import type { Report } from "../subject/rule";
import { isBefore } from "../../base/versions";

/** These releases of NVIDIA's plugin turn MOFED on unless told not to, in the program and not in the chart. */
const MOFED_BY_DEFAULT = { from: "0.19.0", before: "0.19.3" };

const findEfaSet = ({ pod }: Workload, sets: ExpandedSet[]): ExpandedSet | undefined =>
  sets.find((set) =>
    variantsFor([pod], set).some((node) => node.certain && node.devices.efa && runsOn(pod, set, node)),
  );

function mofed({ chart, release }: RenderedRelease, shared: ExpandedSet | undefined, report: Report): void {
  const byDefault = !isBefore(chart.version, MOFED_BY_DEFAULT.from) && isBefore(chart.version, MOFED_BY_DEFAULT.before);
  if (!shared || release.partialValues || (dig(release.values, "mofedEnabled") ?? byDefault) !== true) return;
  report.find(
    "plugin-unfit",
    release.object.at(["spec", "values", "mofedEnabled"]),
    `NVIDIA's plugin ${chart.version} hands every RDMA device to GPU pods, which clashes with EFA on ${describeNodeSet(shared)}`,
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
    if (role === "nvidia" && from.chart.name === "nvidia-device-plugin")
      mofed(from, findEfaSet(workload, sets), report);
  }
}
