import { existsSync } from "node:fs";
import { join } from "node:path";
import { remotesOf } from "../../remote/github/settings";
import { expectedFor } from "./answers";

/** `OWNER/REPO`, when `root` is the top of a clone from github.com. */
export function githubRemoteOf(root: string): string | undefined {
  const [remote] = existsSync(join(root, ".git")) ? remotesOf(root) : [];
  const name = remote?.host === "github.com" ? `${remote.owner}/${remote.repo}` : undefined;
  return name && expectedFor("github", name) === undefined ? name : undefined;
}
