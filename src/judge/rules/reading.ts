import type { ProblemKind } from "../../repository/flux/model";
import type { RuleId } from "../findings/catalog";
import type { Rules } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects } from "../subject/unread";

/** Undefined where Flux can read what we cannot. */
const RULE_FOR: Record<ProblemKind, RuleId | undefined> = {
  "missing-path": "path-missing",
  "missing-chart": "path-missing",
  "missing-source": "source-missing",
  "missing-ref": "source-missing",
  "invalid-file": "manifest-invalid",
  "invalid-object": "manifest-invalid",
  "build-failed": "build-failed",
  "unset-variable": "variable-unset",
  "refused-variable": "variable-unset",
  "unknown-variable": undefined,
  "missing-values": undefined,
  "encrypted-values": undefined,
  "external-source": undefined,
  "remote-base": undefined,
  "variable-path": undefined,
  "resource-set": undefined,
  "git-unread": undefined,
};

/** What went wrong while the repository was read as Flux would read it. */
export const readingRules: Rules = ({ cluster }, report) => {
  for (const problem of cluster.problems) {
    const rule = RULE_FOR[problem.kind];
    const absent = problem.kind === "missing-source";
    if (!rule || (absent && hasFailedBuild(cluster))) report.skip(problem.name, problem.message, problem.kind);
    else
      report.find(
        rule,
        problem,
        problem.message,
        problem.fix,
        absent && hasOutsideObjects(cluster) ? "warning" : undefined,
      );
  }
};
