export { BRANCH_PREFIX, isUndecided } from "./branch";
export { editsFor } from "./edit";
export type * from "./plan";
export { reportOf, reportUpdate, type BumpReport, type PullRequestResult, type ReportedUpdate } from "./report";
export { planBump, type PlanOptions } from "./planner";
export { bump, type BumpOptions } from "./bump";
export { leftOutText } from "./text";
