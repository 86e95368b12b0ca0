// What to do with each pull request. Nothing here reads or writes anything.
import { isUndecided } from "../bump/branch";
import type { Plan, Update } from "../bump/plan";
import type { MergeState, PullRequest } from "../../remote/github/pulls";
import type { OwnWork } from "./commit";
import { identifyEdit, identifyOffer, identifyVersions } from "./identity";
import { asksForRebase, readMemo, type Memo } from "./memo";
import type { MergeVerdict } from "./verdict";

export interface BranchHead {
  sha: string;
  /** It is absent when the branch holds someone else's work. */
  own: OwnWork | undefined;
}

export interface OpenPullRequest extends PullRequest {
  mergeState: MergeState;
  /** GitHub will merge it by itself, by auto-merge or from the merge queue. */
  isPending: boolean;
  /** A review requests changes. Reviews are read only where the bot might merge. */
  hasObjection: boolean;
}

/** One of the bot's branches, as GitHub has it. */
export interface BranchState {
  branch: string;
  /** It is absent when there is no such branch. */
  head?: BranchHead;
  open?: OpenPullRequest;
  /** The newest comes first. While one is open, they may be left unread. */
  closed: PullRequest[];
}

/** Where the bot works. */
export interface BaseBranch {
  branch: string;
  commit: string;
  folder: string;
}

export interface WriteRefusal {
  action: "left-alone" | "silenced" | "deferred";
  reason: string;
  pull?: PullRequest;
}

/** False for a pull request of a bot that works on another base branch, or in another folder. */
export function belongsTo(base: BaseBranch, pull: PullRequest): boolean {
  return pull.base === base.branch && (readMemo(pull.body)?.folder ?? base.folder) === base.folder;
}

function turnsDown(update: Update, pull: PullRequest): boolean {
  const memo = readMemo(pull.body);
  return pull.state === "closed" && (memo ? memo.offer === identifyOffer(update) : pull.title === update.title);
}

/** How someone has rejected one of these versions before. If it was merged, the base has gone back since. */
export function findRejection(update: Update, { closed }: BranchState, base: BaseBranch): string | undefined {
  const ids = identifyVersions(update);
  const last = closed.find(
    (pull) => belongsTo(base, pull) && readMemo(pull.body)?.versions.some((id) => ids.includes(id)),
  );
  if (!last) return undefined;
  return last.state === "merged"
    ? "a version in it was merged before, and then taken back"
    : "a version in it was in a pull request that someone closed";
}

/** Why an update's branch must not be written, if there is a reason. `room` is how many more may be opened. */
export function findRefusal(
  update: Update,
  state: BranchState,
  base: BaseBranch,
  room: number,
): WriteRefusal | undefined {
  const { head, open, closed } = state;
  if (open && !belongsTo(base, open)) {
    return { action: "left-alone", reason: "its pull request is for another base branch or folder", pull: open };
  }
  const declined = open ? undefined : closed.find((pull) => belongsTo(base, pull) && turnsDown(update, pull));
  if (declined) return { action: "silenced", reason: "closed unmerged; reopen it to get this version", pull: declined };
  const spent = closed.some((pull) => pull.state === "merged" && pull.head === head?.sha);
  if (head && !head.own && !spent) {
    const reason = "the branch has someone else's commit; the bot takes over again once it is merged or deleted";
    return { action: "left-alone", reason, pull: open };
  }
  return !open && room <= 0 ? { action: "deferred", reason: "updates.maxOpen is reached" } : undefined;
}

export type Write = "stop-auto-merge" | "make-draft" | "push" | "make-ready" | "announce" | "describe" | "merge";

export interface Decision {
  action: "created" | "updated" | "rebased" | "unchanged";
  writes: Write[];
  draft: boolean;
}

export interface PendingWork {
  /** There are labels or reviewers to add. */
  announce: boolean;
  /** Release notes that the body lacks can now be read. */
  newNotes: boolean;
}

const listWrites = (writes: Partial<Record<Write, boolean | undefined>>): Write[] =>
  (Object.keys(writes) as Write[]).filter((write) => writes[write]);

function saysSomethingNew(memo: Memo, verdict: MergeVerdict): boolean {
  // A registry that is down today must not replace a full description with a poorer one.
  const poorer = verdict.impaired && (!verdict.newErrors || memo.draft);
  return memo.verdict !== verdict.digest && !poorer;
}

export function decideWrites(
  update: Update,
  state: BranchState,
  base: BaseBranch,
  verdict: MergeVerdict,
  pending: PendingWork,
): Decision {
  const { head, open } = state;
  const sameEdit = head?.own?.edit === identifyEdit(update);
  const onBase = head?.own?.base === base.commit;
  if (!open) {
    const { announce } = pending;
    const writes = listWrites({ push: !sameEdit || !onBase, announce, describe: announce, merge: verdict.mayMerge });
    return { action: "created", writes, draft: verdict.newErrors };
  }

  const memo = readMemo(open.body);
  const stuck = open.mergeState === "dirty" || (open.mergeState === "behind" && verdict.mayMerge);
  const push = !sameEdit || asksForRebase(open.body) || (stuck && !onBase);
  const stale = push || !memo || memo.commit !== head?.own?.commit || saysSomethingNew(memo, verdict);
  const ready = stale && open.draft && memo?.draft === true && !verdict.newErrors && !verdict.impaired;
  const draft = stale && verdict.newErrors ? true : open.draft && !ready;
  // Whoever turned auto-merge on agreed to the edit that was there. Ours also ends with the rule or the clean check,
  // unless only an outage keeps this run from repeating the check of the same base. A queued branch takes no push.
  const isOutage = !stale && onBase && update.automerge && !open.hasObjection;
  const withdrawn = memo?.automerge === true && !verdict.mayMerge && !isOutage;
  const stop = open.isPending && (!sameEdit || withdrawn || (push && !open.autoMerge));
  const describe = stale || memo.unannounced || (pending.newNotes && !verdict.impaired);
  const writes = listWrites({
    "stop-auto-merge": stop,
    "make-draft": draft && !open.draft,
    push,
    "make-ready": ready,
    announce: memo?.unannounced,
    describe,
    merge: verdict.mayMerge && !draft,
  });
  return { action: push && sameEdit ? "rebased" : describe || stop ? "updated" : "unchanged", writes, draft };
}

/** For a pull request that this run does not review, tells whether the merge that the bot set up must be called off. */
export function mustWithdraw({ head, open }: BranchState, base: BaseBranch, judgesBase: boolean): boolean {
  if (!open?.isPending || !belongsTo(base, open) || !readMemo(open.body)?.automerge) return false;
  return open.hasObjection || !head?.own || (judgesBase && head.own.base !== base.commit);
}

export type Tidying = "close" | "delete-branch" | "left-alone";

/** An update asks for this branch, or might if its lookup had been made. */
export function isWanted(plan: Plan, branch: string): boolean {
  return isUndecided(plan, branch) || plan.updates.some((update) => update.branch === branch);
}

/** What to do about a branch that is not wanted. */
export function decideTidying({ head, open, closed }: BranchState, base: BaseBranch): Tidying | undefined {
  if (open) return belongsTo(base, open) ? (head?.own ? "close" : "left-alone") : undefined;
  if (!head?.own) return undefined;
  // These are what a run that died leaves behind. After a person's merge or close, the branch is theirs to delete.
  const last = closed.find((pull) => pull.head === head.sha);
  const memo = last && readMemo(last.body);
  return !last || memo?.obsolete || (last.state === "merged" && memo?.automerge) ? "delete-branch" : undefined;
}
