import { isUtf8 } from "node:buffer";
import { refusal } from "../../base/located";
import { everyItem, type GitHub } from "./client";
import { asking, refusedWith } from "./errors";

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  message: string;
}

export interface FileChange {
  /** From the top of the git repository. */
  path: string;
  executable: boolean;
  bytes: Buffer;
}

export async function branchHead({ api, name }: GitHub, branch: string): Promise<string> {
  const { data } = await asking(`read the branch ${branch} of ${name.owner}/${name.repo}`, "contents: read", () =>
    api.rest.git.getRef({ ...name, ref: `heads/${branch}` }),
  );
  return data.object.sha;
}

/** Undefined when there is no such branch. */
function headIfAny(github: GitHub, branch: string): Promise<string | undefined> {
  return branchHead(github, branch).catch((error: Error) =>
    refusedWith(error, 404) ? undefined : Promise.reject(error),
  );
}

/** The head of each branch whose name starts with `prefix`. */
export async function listBranches({ api, name }: GitHub, prefix: string): Promise<Map<string, string>> {
  const refs = await asking("list the branches", "contents: read", () =>
    everyItem(api.paginate.iterator(api.rest.git.listMatchingRefs, { ...name, ref: `heads/${prefix}` })),
  );
  return new Map(refs.map(({ ref, object }) => [ref.slice("refs/heads/".length), object.sha]));
}

export async function readCommit({ api, name }: GitHub, sha: string): Promise<Commit> {
  const { data } = await asking(`read the commit ${sha}`, "contents: read", () =>
    api.rest.git.getCommit({ ...name, commit_sha: sha }),
  );
  return { sha, tree: data.tree.sha, parents: data.parents.map((parent) => parent.sha), message: data.message };
}

/** Writes are rationed, so text goes inside the tree's request; other bytes need a blob of their own. */
async function contentOf({ api, name }: GitHub, bytes: Buffer): Promise<{ content: string } | { sha: string }> {
  if (isUtf8(bytes) && !bytes.includes("\uFEFF") && !bytes.includes(0)) return { content: bytes.toString() };
  const { data } = await api.rest.git.createBlob({ ...name, content: bytes.toString("base64"), encoding: "base64" });
  return { sha: data.sha };
}

/** Makes a commit on no branch. It names no author, which is what makes GitHub sign a bot's commit. */
export function createCommit(
  github: GitHub,
  parent: { commit: string; tree: string },
  files: FileChange[],
  messageFor: (tree: string) => string,
): Promise<string> {
  const { api, name } = github;
  return asking("make a commit", "contents: write", async () => {
    const entries = [];
    for (const { path, executable, bytes } of files) {
      const mode = executable ? ("100755" as const) : ("100644" as const);
      entries.push({ path, mode, type: "blob" as const, ...(await contentOf(github, bytes)) });
    }
    // Without base_tree, every other file would be deleted.
    const tree = (await api.rest.git.createTree({ ...name, base_tree: parent.tree, tree: entries })).data.sha;
    const commit = { ...name, tree, parents: [parent.commit], message: messageFor(tree) };
    return (await api.rest.git.createCommit(commit)).data.sha;
  });
}

async function findClashingBranch(github: GitHub, branch: string): Promise<string | undefined> {
  const others = await listBranches(github, branch.replace(/\/.*/, ""));
  return [...others.keys()].find((other) => branch.startsWith(`${other}/`) || other.startsWith(`${branch}/`));
}

export async function createBranch(github: GitHub, branch: string, sha: string): Promise<void> {
  const { api, name } = github;
  try {
    await asking(`create the branch ${branch}`, "contents: write", () =>
      api.rest.git.createRef({ ...name, ref: `refs/heads/${branch}`, sha }),
    );
  } catch (error) {
    // A retry meets the branch that its first try made.
    const refused = refusedWith(error, 422) || refusedWith(error, 409);
    if (!refused) throw error;
    if ((await headIfAny(github, branch)) === sha) return;
    const other = await findClashingBranch(github, branch);
    if (!other) throw error;
    throw refusal(
      `could not create the branch ${branch} on GitHub: the branch ${other} is in its way`,
      `Rename or delete ${other}. Git cannot use one name for both a branch and a folder of branches.`,
    );
  }
}

/** Moves a branch in one step: a stop at its base would close its pull request. False when it is no longer at `from`. */
export async function moveBranch(github: GitHub, branch: string, from: string, to: string): Promise<boolean> {
  const { api, name } = github;
  // Rendering takes a while, and someone may have pushed since the branches were listed.
  if ((await headIfAny(github, branch)) !== from) return false;
  await asking(`move the branch ${branch}`, "contents: write", () =>
    api.rest.git.updateRef({ ...name, ref: `heads/${branch}`, sha: to, force: true }),
  );
  return true;
}

/** Deletes a branch, unless it has left `at`. */
export async function deleteBranch(github: GitHub, branch: string, at: string): Promise<void> {
  const { api, name } = github;
  try {
    if ((await headIfAny(github, branch)) !== at) return;
    await asking(`delete the branch ${branch}`, "contents: write", () =>
      api.rest.git.deleteRef({ ...name, ref: `heads/${branch}` }),
    );
  } catch (error) {
    // A retry, or GitHub's own deletion after a merge, finds it gone.
    const refused = refusedWith(error, 404) || refusedWith(error, 422);
    if (!refused || (await headIfAny(github, branch)) === at) throw error;
  }
}
