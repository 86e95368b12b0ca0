import { remotesOf } from "../../remote/github/settings";
import { findFolderInGit, findGitTop } from "../generate/home";
import { expectedFor } from "./answers";

/** `OWNER/REPO`, when `root` is in a clone from github.com. It need not exist yet. */
export function githubRemoteOf(root: string): string | undefined {
  const [remote] = findFolderInGit(root) === undefined ? [] : remotesOf(findGitTop(root)?.top);
  const name = remote?.host === "github.com" ? `${remote.owner}/${remote.repo}` : undefined;
  return name && expectedFor("github", name) === undefined ? name : undefined;
}
