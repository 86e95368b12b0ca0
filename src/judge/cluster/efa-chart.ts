import { unique } from "../../base/data";
import { compareReleases, isBefore } from "../../base/versions";
import type { ChartVersion, DescribedCluster, DescribedNodeSet } from "../../model/cluster/node-set";
import { listAllowedTypes } from "../../model/cluster/pool-types";
import { efaChartThatDropped, firstEfaChartFor } from "../../model/facts/efa-chart";
import { instanceType } from "../../model/facts/instance-types";
import type { Verdict } from "./verdict";

function listEfaTypes(set: DescribedNodeSet): string[] {
  if (!set.efa) return [];
  const types =
    set.kind === "nodeGroup"
      ? (set.instanceTypes ?? [])
      : listAllowedTypes(set.requirements).flatMap(({ name, certain }) => (certain ? name : []));
  return types.filter((type) => instanceType(type)?.efaInterfaces !== 0);
}

export function* judgeEfaChart(cluster: DescribedCluster, { version, at }: ChartVersion): Generator<Verdict> {
  const rule = "plugin-unfit";
  const types = unique([...cluster.nodeGroups, ...cluster.nodePools].flatMap(listEfaTypes));
  // One upgrade mends them all, so only the type that needs the newest chart is named.
  const [newest] = types
    .map((type) => ({ type, first: firstEfaChartFor(type) ?? "0" }))
    .sort((a, b) => compareReleases(b.first, a.first));
  if (newest && isBefore(version, newest.first)) {
    const message = `the EFA plugin's chart ${version} is too old for ${newest.type}`;
    yield { rule, severity: "hazard", at, message, fix: `Use ${newest.first} or later.` };
  }
  for (const type of types) {
    const dropped = efaChartThatDropped(type);
    if (!dropped || isBefore(version, dropped)) continue;
    const message = `the EFA plugin's chart stopped listing ${type} in ${dropped}`;
    yield { rule, severity: "advice", at, message, fix: "Test EFA on those nodes, or set an earlier version." };
  }
}
