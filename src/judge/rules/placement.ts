import { nodeSetId } from "../../model/cluster/node-set";
import type { PlacementRow } from "../findings/findings";
import type { Reach } from "../placement/match";
import type { Placement } from "../placement/placing";
import { layoutOf } from "../subject/layout";
import type { Rules } from "../subject/rule";
import { judgeClashes } from "./daemon-clashes";
import { judgeDaemonFit } from "./daemon-fit";
import { judgeDaemons } from "./daemons";
import { judgeGpuJobs } from "./gpu-jobs";
import { judgeIdlePools, judgeStartupTaints } from "./idle-pools";
import { judgeQueues } from "./queues";
import { judgeScheduling } from "./unschedulable";

function createRow({ workload, reaches }: Placement, names: string[]): Omit<PlacementRow, "cluster"> {
  const where = (...wanted: Reach[]): string[] =>
    names.filter((_, index) => wanted.some((one) => one === reaches[index]));
  const [partly, undecided] = [where("some"), where("undecided")];
  return {
    workload: workload.id,
    runsOn: where("all", "some"),
    ...(partly.length > 0 && { partly }),
    ...(undecided.length > 0 && { undecided }),
  };
}

export const placementRules: Rules = async (subject, report) => {
  const layout = await layoutOf(subject, report);
  const { sets, placements, unseenGroups, unseenPools } = layout;
  const unseenNodes = [...unseenGroups, ...(unseenPools ? ["node pools in a part that was not read"] : [])];
  if (unseenNodes.length > 0) {
    report.skip(`placement in ${subject.cluster.name}`, `the cluster may have ${unseenNodes.join(", and ")}`);
  }
  judgeQueues(subject, layout, report);
  judgeGpuJobs(layout, report);
  if (sets.length === 0) return;
  const names = sets.map(nodeSetId);
  report.place(
    names,
    placements.map((placement) => createRow(placement, names)),
  );
  judgeScheduling(subject, layout, report);
  judgeIdlePools(layout, report);
  if (subject.offline) return;
  judgeDaemons(subject, layout, report);
  judgeDaemonFit(layout, report);
  judgeStartupTaints(subject, layout, report);
  judgeClashes(layout, report);
};
