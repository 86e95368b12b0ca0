import type { DescribedCluster, DescribedNodeSet } from "../../model/cluster/node-set";
import { judgeGroupCapacity, judgePoolCapacity, judgeSizes } from "./set-capacity";
import { judgeEfa, judgeHardware } from "./set-hardware";
import { judgeAmiRelease, judgeVolume } from "./set-image";
import { judgeLabels, judgeRequirements, judgeTaints } from "./set-labels";
import type { Verdict } from "./verdict";

const EVERY_SET = [judgeHardware, judgeEfa, judgeLabels, judgeTaints, judgeVolume];
const GROUPS = [...EVERY_SET, judgeSizes, judgeGroupCapacity, judgeAmiRelease];
const POOLS = [...EVERY_SET, judgeRequirements, judgePoolCapacity];

const applyJudges = <T extends DescribedNodeSet>(judges: ((set: T) => Iterable<Verdict>)[], sets: T[]): Verdict[] =>
  sets.flatMap((set) => judges.flatMap((judge) => [...judge(set)]));

export function judgeNodeSets({ nodeGroups, nodePools }: DescribedCluster): Verdict[] {
  const pools = nodePools.filter(({ usesAwsKarpenter }) => usesAwsKarpenter);
  return [...applyJudges(GROUPS, nodeGroups), ...applyJudges(POOLS, pools)];
}
