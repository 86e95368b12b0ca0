// The bot keeps no state of its own. What it must remember about a pull request is in a comment in its body.
import * as z from "zod";

const word = z.string().catch("");
const words = z.array(z.string()).catch([]);
const flag = z.boolean().catch(false);

const memoSchema = z.object({
  offer: word,
  versions: words,
  /** The bot's commit that the body describes. */
  commit: word,
  /** A digest of what the body says about risk. */
  verdict: word,
  /** The folder that the bot ran in, when that is not the top of the repository. */
  folder: word,
  /** The first few files that it edits. */
  files: words,
  /** The bot made it a draft, so the bot may make it ready. */
  draft: flag,
  /** The bot let it merge itself, so the bot may take that back. */
  automerge: flag,
  /** Release notes could not be read, so they are tried again. */
  lacksNotes: flag,
  /** Labels and reviewers are still to be added. Afterwards people may remove them for good. */
  unannounced: flag,
  /** The bot closed it, which silences nothing. */
  obsolete: flag,
});

/** What a pull request's body was written for. */
export type Memo = z.infer<typeof memoSchema>;

const MEMO = /<!-- gitops-init (\{[^\n>]*\}) -->/g;
const REBASE_BOX = "<!-- gitops-init rebase -->";

function formatMemo(memo: Partial<Memo>): string {
  const set = Object.fromEntries(Object.entries(memo).filter(([, value]) => value));
  return `<!-- gitops-init ${JSON.stringify(set).replaceAll(">", "\\u003e")} -->`;
}

export function formatFooter(memo: Memo): string {
  return [
    "---",
    `- [ ] ${REBASE_BOX} Rebuild this branch on its base at the next run`,
    "Close this pull request to skip this version. Push a commit to take the branch over; the bot then leaves it alone.",
    formatMemo(memo),
  ].join("\n\n");
}

// A quoted diff can hold any text, but the footer comes after it, so the last match is the real one.
export function readMemo(body: string): Memo | undefined {
  try {
    return memoSchema.parse(JSON.parse([...body.matchAll(MEMO)].at(-1)?.[1] ?? ""));
  } catch {
    return undefined;
  }
}

/** Returns the same body with other values in its memo. */
export function amendMemo(body: string, changes: Partial<Memo>): string {
  const last = [...body.matchAll(MEMO)].at(-1);
  const comment = formatMemo({ ...readMemo(body), ...changes });
  return last ? body.slice(0, last.index) + comment + body.slice(last.index + last[0].length) : body;
}

export function asksForRebase(body: string): boolean {
  const at = body.lastIndexOf(REBASE_BOX);
  return at >= 0 && /\[x\] $/i.test(body.slice(0, at));
}

/** The body of a pull request that the bot closes. GitHub keeps the earlier text in the edit history. */
export function composeObsoleteBody(folder: string): string {
  const why = "This update is no longer on offer: the base branch has it already, or its pin or the rules changed.";
  return `${why}\n\n${formatMemo({ obsolete: true, folder })}`;
}
