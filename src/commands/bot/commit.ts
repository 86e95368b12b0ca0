// The bot tells its own commits from other people's by a trailer in their messages.
import { unique } from "../../base/data";
import type { Commit } from "../../remote/github/branches";
import type { Update } from "../bump/plan";
import { computeDigest, identifyEdit } from "./identity";

const TRAILER = "Gitops-Init";

/** The trailer names the commit's own tree and parent, so an amended or rebased copy no longer counts as ours. */
export function composeCommitMessage(update: Update, parent: string, tree: string): string {
  const changes = unique(update.changes.map(({ name, from, to }) => `- ${name}: ${from} to ${to}`));
  return `${update.title}\n\n${changes.join("\n")}\n\n${TRAILER}: ${identifyEdit(update)} ${computeDigest([parent, tree])}`;
}

/** What the bot put on a branch. */
export interface OwnWork {
  commit: string;
  /** The commit of the base branch that the edit stands on. */
  base: string;
  /** The edit's digest, from `identifyEdit`. */
  edit: string;
  /** The charts, modules and AMIs that it updates. */
  names: string[];
}

const TRAILER_LINE = new RegExp(`^${TRAILER}: (\\w+) (\\w+)$`, "m");

export const hasTrailer = ({ message }: Commit): boolean => TRAILER_LINE.test(message);

/** Reads a commit that is exactly as the bot made it. Its author proves nothing, since a token may be a person's. */
export function readOwnWork({ sha, message, parents, tree }: Commit): OwnWork | undefined {
  const [, edit, seal] = TRAILER_LINE.exec(message) ?? [];
  if (!edit || !parents[0] || seal !== computeDigest([...parents, tree])) return undefined;
  return { commit: sha, base: parents[0], edit, names: message.match(/(?<=^- )\S+(?=: )/gm) ?? [] };
}
