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

/** The `identifyEdit` of a commit that is exactly as the bot made it. Authors prove nothing: a token may be a person's. */
export function readOwnEdit({ message, parents, tree }: Commit): string | undefined {
  const [, edit, seal] = new RegExp(`^${TRAILER}: (\\w+) (\\w+)$`, "m").exec(message) ?? [];
  return seal === computeDigest([...parents, tree]) ? edit : undefined;
}
