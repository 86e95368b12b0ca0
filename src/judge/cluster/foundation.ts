import type { DescribedFoundation } from "../../model/cluster/foundation";
import type { DescribedCluster } from "../../model/cluster/node-set";
import { judgeAccessEntries, judgeArns, judgeAssociations } from "./access";
import { judgeAddons } from "./addons";
import { judgeClusterName, judgeRoleNames, judgeTags } from "./names";
import { judgeNetwork, judgeZones } from "./network";
import type { Verdict } from "./verdict";

const JUDGES = [
  judgeClusterName,
  judgeZones,
  judgeNetwork,
  judgeArns,
  judgeAccessEntries,
  judgeRoleNames,
  judgeAssociations,
];

export function judgeFoundation(foundation: DescribedFoundation, cluster: DescribedCluster): Verdict[] {
  return [
    ...JUDGES.flatMap((judge) => [...judge(foundation)]),
    ...judgeAddons(foundation.addons, cluster.kubernetesVersion),
    ...foundation.tags.flatMap((tags) => [...judgeTags(tags, cluster.nodePools.length > 0)]),
  ];
}
