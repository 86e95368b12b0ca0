// Looks after the branches that the plan has no update for.
import { deleteBranch } from "../../remote/github/branches";
import { editPull } from "../../remote/github/pulls";
import { decideTidying, isWanted, type BranchState } from "./decide";
import { composeObsoleteBody, readMemo } from "./memo";
import { makeOutcome, type Outcome } from "./result";
import { guardPullRequest, makePlace, type Round } from "./round";
import type { BranchSurvey } from "./survey";
import { findUnreadableInput } from "./unreadable";
import { withdrawUncheckedMerge, type WriteTarget } from "./write";

async function tidyBranch(
  { plan, report }: Round,
  target: WriteTarget,
  state: BranchState,
): Promise<Outcome | undefined> {
  const { github, base } = target;
  const { branch, open, head } = state;
  const tidying = decideTidying(state, base);
  if (!tidying) return undefined;
  const reason =
    tidying === "left-alone" ? "the branch has someone else's commit" : await findUnreadableInput(target, plan, state);
  if (reason) {
    if (!report.dryRun) await withdrawUncheckedMerge(target, state);
    return makeOutcome("left-alone", open, { reason });
  }
  if (!report.dryRun) {
    if (open) await editPull(github, open.number, { state: "closed", body: composeObsoleteBody(base.folder) });
    if (head) await deleteBranch(github, branch, head.sha);
  }
  return tidying === "close" ? makeOutcome("closed", open, { reason: "no longer on offer" }) : undefined;
}

/** Closes obsolete pull requests and removes the branches that a run left behind. */
export async function tidyBranches(round: Round, target: WriteTarget, found: BranchSurvey): Promise<void> {
  const { plan, report } = round;
  for (const branch of found.branches.filter((name) => !isWanted(plan, name))) {
    const pullRequest = await guardPullRequest(report, makePlace(branch), async () =>
      tidyBranch(round, target, await found.readState(branch)),
    );
    if (!pullRequest) continue;
    // An earlier round of this run may have reported on the branch, for another head of the base.
    report.updates = report.updates.filter((update) => update.branch !== branch);
    report.obsolete = report.obsolete.filter((entry) => entry.branch !== branch);
    const title = found.open.find((pull) => pull.branch === branch)?.title ?? branch;
    report.obsolete.push({ branch, title, pullRequest });
  }
}

/** A failed lookup, or `--only`, leaves these pull requests unreviewed, and GitHub would go on to merge them. */
export function listUndecided({ plan }: Round, found: BranchSurvey): string[] {
  const isReviewed = (branch: string): boolean => plan.updates.some((update) => update.branch === branch);
  return found.open
    .filter(({ branch, body }) => !isReviewed(branch) && isWanted(plan, branch) && readMemo(body)?.automerge)
    .map(({ branch }) => branch);
}

export async function watchUndecided(round: Round, target: WriteTarget, found: BranchSurvey): Promise<void> {
  const { report, isNarrowed } = round;
  for (const branch of report.dryRun ? [] : listUndecided(round, found)) {
    await guardPullRequest(report, makePlace(branch), async () => {
      await withdrawUncheckedMerge(target, await found.readState(branch), !isNarrowed);
      return undefined;
    });
  }
}
