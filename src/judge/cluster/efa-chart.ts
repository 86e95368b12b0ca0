import { isBefore } from "../../base/versions";
import type { Infrastructure } from "../../model/cluster/model";
import type { ConfigLocation } from "../../model/cluster/config-location";
import { unique } from "../../base/data";
import { efaChartThatDropped, firstEfaChartFor } from "../../model/facts/efa-chart";

export function judgeEfaChart(cluster: Infrastructure, version: string, scope: ConfigLocation): void {
  const sets = [...cluster.nodeGroups, ...cluster.nodePools].filter(({ efa }) => efa);
  for (const type of unique(sets.flatMap(({ instanceTypes }) => instanceTypes))) {
    const [first, dropped] = [firstEfaChartFor(type), efaChartThatDropped(type)];
    if (first && isBefore(version, first)) {
      scope.error(["version"], `the EFA plugin's chart ${version} is too old for ${type}`, `Use ${first} or later.`);
    } else if (dropped && !isBefore(version, dropped)) {
      const message = `the EFA plugin's chart stopped listing ${type} in ${dropped}`;
      scope.warn(["version"], message, "Test EFA on those nodes, or set an earlier version.");
    }
  }
}
