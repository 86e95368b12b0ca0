// The bot keeps no state of its own. What it must remember is in its commits' messages and its pull requests' bodies.
import { createHash } from "node:crypto";
import type { Update } from "../bump/plan";
import type { Commit } from "../../remote/github/branches";
import { dig, listAt, textAt, unique } from "../../base/data";
import type { Description } from "./body";

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** Identifies what an update edits, wherever in its files that now stands. */
export function editId({ pins, title }: Update): string {
  return digestOf([
    title,
    pins.flatMap(({ edits }) => edits.map(({ file, from, to }) => `${file} ${from} ${to}`)).sort(),
  ]);
}

/** Identifies the versions on offer, which is what closing a pull request turns down. */
export function offerId({ changes }: Update): string {
  return digestOf(unique(changes.map(({ name, to }) => `${name} ${to}`)).sort());
}

/** Identifies each version on offer, since a group may come back with other members. */
export function versionIds({ changes }: Update): string[] {
  return unique(changes.map(({ name, to }) => digestOf([name, to]).slice(0, 8))).sort();
}

const TRAILER = "Gitops-Init";

/** The trailer names the commit's own tree and parent, so an amended or rebased copy no longer counts as ours. */
export function commitMessage(update: Update, parent: string, tree: string): string {
  const changes = unique(update.changes.map(({ name, from, to }) => `- ${name}: ${from} to ${to}`));
  return `${update.title}\n\n${changes.join("\n")}\n\n${TRAILER}: ${editId(update)} ${digestOf([parent, tree])}`;
}

/** The `editId` of a commit that is exactly as the bot made it. Authors prove nothing: a token may be a person's. */
export function ownEdit({ message, parents, tree }: Commit): string | undefined {
  const [, edit, seal] = new RegExp(`^${TRAILER}: (\\w+) (\\w+)$`, "m").exec(message) ?? [];
  return seal === digestOf([...parents, tree]) ? edit : undefined;
}

/** What a pull request's body was written for. */
export interface Memo {
  offer: string;
  versions: string[];
  commit: string;
  /** A digest of what the body says about risk. */
  verdict: string;
  /** The folder that the bot ran in, when that is not the top of the repository. */
  folder: string;
  /** The first few files that it edits. */
  files: string[];
  /** The bot made it a draft, so the bot may make it ready. */
  draft: boolean;
  automerge: boolean;
  /** Release notes could not be read, so they are tried again. */
  lacksNotes: boolean;
  /** Labels and reviewers are still to be added. Afterwards people may remove them for good. */
  unannounced: boolean;
  /** The bot closed it, which silences nothing. */
  obsolete: boolean;
}

/** The part of a memo that follows from the description. */
export function memoFor({
  update,
  verdict,
  notes,
}: Description): Omit<Memo, "commit" | "folder" | "draft" | "unannounced"> {
  const lacksNotes = notes.some(({ failure }) => failure !== undefined);
  return {
    offer: offerId(update),
    versions: versionIds(update),
    files: unique(update.pins.map(({ file }) => file)).slice(0, 5),
    verdict: verdict.digest,
    automerge: verdict.mayMerge,
    lacksNotes,
    obsolete: false,
  };
}

const MEMO = /<!-- gitops-init (\{[^\n>]*\}) -->/g;
const REBASE_BOX = "<!-- gitops-init rebase -->";

function memoComment(memo: Partial<Memo>): string {
  const set = Object.fromEntries(Object.entries(memo).filter(([, value]) => value));
  return `<!-- gitops-init ${JSON.stringify(set).replaceAll(">", "\\u003e")} -->`;
}

export function footer(memo: Memo): string {
  return [
    "---",
    `- [ ] ${REBASE_BOX} Rebuild this branch on its base at the next run`,
    "Close this pull request to skip this version. Push a commit to take the branch over; the bot then leaves it alone.",
    memoComment(memo),
  ].join("\n\n");
}

// A quoted diff can hold any text, but the footer comes after it, so the last match is the real one.
export function memoOf(body: string): Memo | undefined {
  try {
    const data: unknown = JSON.parse([...body.matchAll(MEMO)].at(-1)?.[1] ?? "");
    const word = (key: keyof Memo): string => textAt(data, key) ?? "";
    const flag = (key: keyof Memo): boolean => dig(data, key) === true;
    return {
      offer: word("offer"),
      versions: listAt(data, "versions").map(String),
      commit: word("commit"),
      verdict: word("verdict"),
      folder: word("folder"),
      files: listAt(data, "files").map(String),
      draft: flag("draft"),
      automerge: flag("automerge"),
      lacksNotes: flag("lacksNotes"),
      unannounced: flag("unannounced"),
      obsolete: flag("obsolete"),
    };
  } catch {
    return undefined;
  }
}

/** The same body, remembering that the bot is about to make its pull request a draft. */
export function claimingDraft(body: string): string {
  const last = [...body.matchAll(MEMO)].at(-1);
  const claim = memoComment({ ...memoOf(body), draft: true });
  return last ? body.slice(0, last.index) + claim + body.slice(last.index + last[0].length) : body;
}

export function asksForRebase(body: string): boolean {
  const at = body.lastIndexOf(REBASE_BOX);
  return at >= 0 && /\[x\] $/i.test(body.slice(0, at));
}

/** The body of a pull request that the bot closes. GitHub keeps the earlier text in the edit history. */
export function obsoleteBody(folder: string): string {
  const why = "This update is no longer on offer: the base branch has it already, or its pin or the rules changed.";
  return `${why}\n\n${memoComment({ obsolete: true, folder })}`;
}
