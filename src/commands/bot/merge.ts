// Merges a pull request that was checked, unless what it was checked against has changed since.
import { branchHead } from "../../remote/github/branches";
import type { GitHub } from "../../remote/github/client";
import { GitHubError, refusedWith } from "../../remote/github/errors";
import {
  cancelMerge,
  enableAutoMerge,
  enqueuePull,
  listMergeMethods,
  listObjectors,
  mergePull,
  readQueueState,
} from "../../remote/github/merging";
import { readPull, type MergeState, type PullRequest } from "../../remote/github/pulls";
import type { MergeMethod, GitHubRepository } from "../../remote/github/repository";
import type { BaseBranch } from "./decide";
import { OBJECTION } from "./verdict";

/** In the state `waiting`, GitHub merges it once its checks pass, by auto-merge or from the merge queue. */
export type MergeResult = ({ state: "merged" | "waiting" | "base-moved" } | { state: "open"; reason: string }) & {
  /** It cannot merge until something that GitHub requires has happened. */
  needsChecks?: boolean;
};

export interface MergeTarget {
  github: GitHub;
  repository: GitHubRepository;
  base: Pick<BaseBranch, "branch" | "commit">;
}

const CAN_MERGE = ["clean", "has_hooks"];

const SETTING_OFF =
  'it cannot merge yet, and "Allow auto-merge" is off under Settings > General; a later run tries again';

const WAITING: MergeResult = { state: "waiting", needsChecks: true };
const leaveOpen = (reason: string): MergeResult => ({ state: "open", reason });

/** GitHub can hold a merge to the head's commit but not to the base's, so the base is the last thing that is read. */
async function findLateChange({ github, base }: MergeTarget, pull: PullRequest): Promise<MergeResult | undefined> {
  if ((await listObjectors(github, pull.number)).length > 0) return leaveOpen(OBJECTION);
  return (await branchHead(github, base.branch)) === base.commit ? undefined : { state: "base-moved" };
}

/** Branch protection can forbid a method too, and only an administrator may read it, so a refused one is passed over. */
async function tryEachMethod(
  target: MergeTarget,
  pull: PullRequest,
  attempt: (method: MergeMethod) => Promise<MergeResult>,
): Promise<MergeResult> {
  const { github, repository, base } = target;
  let firstRefusal: string | undefined;
  for (const method of await listMergeMethods(github, repository, base.branch)) {
    try {
      return (await findLateChange(target, pull)) ?? (await attempt(method));
    } catch (error) {
      if (!refusedWith(error, 405) && !(refusedWith(error, 200) && /method/i.test(error.said))) throw error;
      if (/merge queue/i.test(error.said)) return enqueue(target, pull);
      firstRefusal ??= error.said;
    }
  }
  return leaveOpen(firstRefusal ?? `the repository's settings and the rules of ${base.branch} share no merge method`);
}

async function enqueue(target: MergeTarget, pull: PullRequest): Promise<MergeResult> {
  const change = await findLateChange(target, pull);
  if (!change) await enqueuePull(target.github, pull, pull.head);
  return change ?? WAITING;
}

function mergeNow(target: MergeTarget, pull: PullRequest): Promise<MergeResult> {
  return tryEachMethod(target, pull, async (method) => {
    await mergePull(target.github, pull.number, pull.head, method);
    return { state: "merged" };
  });
}

async function mergeLater(
  target: MergeTarget,
  pull: PullRequest & { mergeState: MergeState },
  proceed: typeof mergeNow,
): Promise<MergeResult> {
  const { github, repository } = target;
  if (repository.allowsAutoMerge === false)
    return { ...leaveOpen(SETTING_OFF), needsChecks: pull.mergeState === "blocked" };
  try {
    return await tryEachMethod(target, pull, async (method) => {
      await enableAutoMerge(github, pull, pull.head, method);
      return WAITING;
    });
  } catch (error) {
    if (!refusedWith(error, 200) || error.fatal) throw error;
    // Auto-merge is refused for a pull request that can merge, which this one may have become.
    const now = await readPull(github, pull.number, pull.head);
    if (now.autoMerge) return WAITING;
    if (CAN_MERGE.includes(now.mergeState) || /clean status/i.test(error.said)) return proceed(target, pull);
    throw error;
  }
}

/** Merges a pull request at `commit`, or has GitHub do so when its required checks pass. */
export async function mergeWhenReady(target: MergeTarget, number: number, commit: string): Promise<MergeResult> {
  const { github, base } = target;
  const pull = await readPull(github, number, commit);
  if (pull.state === "merged") return { state: "merged" };
  if (pull.state !== "open" || pull.draft) return leaveOpen("it changed after it was checked");

  const queue = pull.autoMerge ? undefined : await readQueueState(github, pull);
  const isPending = pull.autoMerge || queue?.isQueued;
  const isSame = pull.head === commit && pull.base === base.branch;
  const change = isSame
    ? isPending && (await findLateChange(target, pull))
    : leaveOpen("it changed after it was checked");
  if (change && isPending) await cancelMerge(github, pull);
  if (change) return change;
  if (isPending) return WAITING;
  if (pull.mergeState === "dirty") return leaveOpen("it conflicts with its base; a later run rebuilds it");
  // GitHub would merge this now, since those checks are not required. A person would wait for them.
  if (pull.mergeState === "unstable") return leaveOpen("a check on it has not passed; a later run tries again");

  const proceed = queue?.hasQueue ? enqueue : mergeNow;
  try {
    return await (CAN_MERGE.includes(pull.mergeState) ? proceed(target, pull) : mergeLater(target, pull, proceed));
  } catch (error) {
    if (!(error instanceof GitHubError) || error.fatal || error.status >= 500) throw error;
    return leaveOpen(/auto.?merge is not allowed/i.test(error.said) ? SETTING_OFF : error.said);
  }
}
