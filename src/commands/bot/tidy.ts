import { deleteBranch } from "../../remote/github/branches";
import { editPull } from "../../remote/github/pulls";
import { readText, type Tree } from "../../base/tree";
import { InputError } from "../../base/located";
import { parseYaml } from "../../base/yaml";
import { isWanted, decideTidying, type BranchState } from "./decide";
import { readMemo, composeObsoleteBody } from "./memo";
import { makeOutcome, type Outcome } from "./result";
import { guardPullRequest, makePlace, type Round } from "./round";
import type { BranchSurvey } from "./survey";
import type { WriteTarget } from "./write";
import { openTerraform } from "../../repository/terraform";

/** A typing error hides a file's pins, which does not make their updates obsolete. */
async function isBroken(tree: Tree, file: string): Promise<boolean> {
  if (/\.(tf|tofu)(\.json)?$/.test(file)) {
    const folders = await openTerraform(tree).foldersIn();
    return folders.some(({ problems }) => problems.some((problem) => problem.file === file));
  }
  try {
    if (/\.ya?ml$/.test(file)) parseYaml(file, readText(tree, file) ?? "");
    return false;
  } catch (error) {
    if (error instanceof InputError) return true;
    throw error;
  }
}

async function tidyBranch(
  { report }: Round,
  { github, base, tree }: WriteTarget,
  state: BranchState,
): Promise<Outcome | undefined> {
  const { branch, open, head } = state;
  const tidying = decideTidying(state, base);
  if (tidying === "left-alone") return makeOutcome(tidying, open, { reason: "the branch has someone else's commit" });
  for (const file of (tidying && readMemo(open?.body ?? "")?.files) ?? []) {
    if (await isBroken(tree, file))
      return makeOutcome("left-alone", open, { reason: `${file} does not parse on ${base.branch}` });
  }
  if (tidying && !report.dryRun) {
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
    const title = found.open.find((pull) => pull.branch === branch)?.title ?? branch;
    if (pullRequest) report.obsolete.push({ branch, title, pullRequest });
  }
}
