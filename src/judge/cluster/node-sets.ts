import type { DescribedCluster, DescribedNodeSet } from "../../model/cluster/node-set";
import { judgeSkew } from "./kubernetes-version";
import { judgeGroupName } from "./names";
import { judgeFirstNodes, judgeGroupCapacity, judgePoolCapacity, judgeSizes, judgeUpdate } from "./set-capacity";
import { judgeEfa, judgeFractionalGpus, judgeHardware, judgeTypeCount } from "./set-hardware";
import { judgeDriver, judgeGroupRelease, judgeImageType, judgePoolRelease, judgeProcessor } from "./set-image";
import { judgeDeviceLabels, judgeLabels, judgeRequirements, judgeTaints } from "./set-labels";
import { judgeVolume } from "./set-volume";
import type { Verdict } from "./verdict";

const EVERY_SET = [
  judgeHardware,
  judgeEfa,
  judgeLabels,
  judgeDeviceLabels,
  judgeTaints,
  judgeVolume,
  judgeDriver,
  judgeProcessor,
];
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

export function judgeNodeSets(cluster: DescribedCluster): Verdict[] {
  const { kubernetesVersion, nodeGroups, nodePools, installsDrivers = false } = cluster;
  const pools = nodePools.filter(({ usesAwsKarpenter }) => usesAwsKarpenter);
  const releases = pools.flatMap((pool) => [...judgePoolRelease(pool, kubernetesVersion)]);
  const skews = nodeGroups.flatMap((group) => [...judgeSkew(group, kubernetesVersion)]);
  const images = nodeGroups.flatMap((group) => [...judgeImageType(group, installsDrivers)]);
  return [...applyJudges(GROUPS, nodeGroups), ...images, ...applyJudges(POOLS, pools), ...releases, ...skews];
}
