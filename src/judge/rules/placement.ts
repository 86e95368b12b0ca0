import { reachOf, type Reach } from "../placement/match";
import { nodeSetId } from "../../model/cluster/node-set";
import { layoutOf } from "../subject/layout";
import type { Rules } from "../subject/rule";
import { judgeControllers } from "./controllers";
import { judgeClashes } from "./daemon-clashes";
import { judgeDaemons } from "./daemons";

export const placementRules: Rules = async (subject, report) => {
  const layout = await layoutOf(subject, report);
  const { sets, workloads, unseenGroups, unseenPools } = layout;
  const unseenNodes = [...unseenGroups, ...(unseenPools ? ["node pools in a part that was not read"] : [])];
  if (unseenNodes.length > 0) {
    report.skip(`placement in ${subject.cluster.name}`, `the cluster may have ${unseenNodes.join(", and ")}`);
  }
  if (sets.length === 0) return;
  const rows = workloads.map(({ id, pod }) => {
    const reaches = sets.map((set) => ({ id: nodeSetId(set), reach: reachOf(pod, set) }));
    const where = (...wanted: Reach[]): string[] =>
      reaches.flatMap((one) => (wanted.includes(one.reach) ? one.id : []));
    const [partly, undecided] = [where("some"), where("undecided")];
    return {
      workload: id,
      runsOn: where("all", "some"),
      ...(partly.length > 0 && { partly }),
      ...(undecided.length > 0 && { undecided }),
    };
  });
  report.place(sets.map(nodeSetId), rows);
  judgeControllers(subject, layout, report);
  if (subject.offline) return;
  judgeDaemons(subject, layout, report);
  judgeClashes(layout, report);
};
