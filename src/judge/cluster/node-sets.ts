import type { DescribedCluster, DescribedNodeSet } from "../../model/cluster/node-set";
import { judgeSkew } from "./kubernetes-version";
import { judgeGroupName } from "./names";
import { judgeFirstNodes, judgeGroupCapacity, judgePoolCapacity, judgeSizes, judgeUpdate } from "./set-capacity";
import { judgeEfa, judgeFractionalGpus, judgeHardware, judgeTypeCount } from "./set-hardware";
import { judgeDriver, judgeGroupRelease, judgePoolRelease, judgeProcessor } from "./set-image";
import { judgeLabels, judgeRequirements, judgeTaints } from "./set-labels";
import { judgeVolume } from "./set-volume";
import type { Verdict } from "./verdict";

const EVERY_SET = [judgeHardware, judgeEfa, judgeLabels, judgeTaints, judgeVolume, judgeDriver, judgeProcessor];
const GROUPS = [
  ...EVERY_SET,
  judgeGroupName,
  judgeSizes,
  judgeUpdate,
  judgeTypeCount,
  judgeGroupCapacity,
  judgeFirstNodes,
  judgeGroupRelease,
];
const POOLS = [...EVERY_SET, judgeRequirements, judgePoolCapacity, judgeFractionalGpus];

const applyJudges = <T extends DescribedNodeSet>(judges: ((set: T) => Iterable<Verdict>)[], sets: T[]): Verdict[] =>
  sets.flatMap((set) => judges.flatMap((judge) => [...judge(set)]));

export function judgeNodeSets({ kubernetesVersion, nodeGroups, nodePools }: DescribedCluster): Verdict[] {
  const pools = nodePools.filter(({ usesAwsKarpenter }) => usesAwsKarpenter);
  const releases = pools.flatMap((pool) => [...judgePoolRelease(pool, kubernetesVersion)]);
  const skews = nodeGroups.flatMap((group) => [...judgeSkew(group, kubernetesVersion)]);
  return [...applyJudges(GROUPS, nodeGroups), ...applyJudges(POOLS, pools), ...releases, ...skews];
}
