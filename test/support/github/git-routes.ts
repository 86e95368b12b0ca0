import { join } from "node:path";
import { oncePerKey } from "../../../src/base/once";
import { notFound, Refusal, REPO, type Call, type Route, type State } from "./state";

const refOf = (branch: string, sha: string) => ({ ref: `refs/heads/${branch}`, object: { type: "commit", sha } });

const commits = oncePerKey<string>();

function commitOf(state: State, sha: string) {
  const fields = commits(sha, () => state.git(["show", "-s", "--format=%T%x00%P%x00%B", sha]));
  const [tree, parents, message] = fields.split("\0");
  return { sha, tree: { sha: tree }, parents: (parents?.match(/\w+/g) ?? []).map((sha) => ({ sha })), message };
}

function existingHead(state: State, ref: string, refusal: Refusal) {
  const branch = /^heads\/(.+)/.exec(ref)?.[1] ?? "";
  const sha = state.branches().get(branch);
  if (!sha) throw refusal;
  return { branch, sha };
}

const noSuchRef = () => new Refusal(422, "Reference does not exist");
const writeBlob = (state: State, bytes: string | Buffer) => state.git(["hash-object", "-w", "--stdin"], bytes);

let serial = 0;

/** Tests that repeat a run ask for the same tree many times. */
const trees = oncePerKey<{ sha: string }>();

function writeTree({ state, body }: Call) {
  const index = { GIT_INDEX_FILE: join(state.home, `index-${++serial}`) };
  if (body.base_tree) {
    if (!state.has("tree", body.base_tree)) throw new Refusal(422, "base_tree is not a valid tree oid");
    state.git(["read-tree", body.base_tree], "", index);
  }
  for (const { path, mode, content, sha } of body.tree) {
    if (path.startsWith(".github/workflows/")) throw new Refusal(403, "Resource not accessible by integration");
    if (/(^|\/)(\.\.?|\.git)?(\/|$)/.test(path))
      throw new Refusal(422, "tree.path contains a malformed path component");
    if ((content === undefined) === (sha === undefined))
      throw new Refusal(422, "Must supply either tree.sha or tree.content");
    if (sha && !state.has("blob", sha)) throw new Refusal(422, `tree.sha ${sha} is not a valid blob`);
    state.git(["update-index", "--add", "--cacheinfo", mode, sha ?? writeBlob(state, content), path], "", index);
  }
  return { sha: state.git(["write-tree"], "", index) };
}

export const GIT_ROUTES: Route[] = [
  {
    name: `GET ${REPO}/git/ref/{ref}`,
    needs: "contents",
    answer({ state, params }) {
      const { branch, sha } = existingHead(state, params.ref!, notFound());
      return refOf(branch, sha);
    },
  },
  {
    name: `GET ${REPO}/git/matching-refs/{ref}`,
    needs: "contents",
    answer: ({ state, params }) =>
      [...state.branches()].filter(([name]) => `heads/${name}`.startsWith(params.ref!)).map((head) => refOf(...head)),
  },
  {
    name: `GET ${REPO}/git/commits/{commit_sha}`,
    needs: "contents",
    answer({ state, params }) {
      if (!state.has("commit", params.commit_sha)) throw notFound();
      return commitOf(state, params.commit_sha!);
    },
  },
  {
    name: `POST ${REPO}/git/blobs`,
    needs: "contents",
    status: 201,
    answer: ({ state, body }) => ({ sha: writeBlob(state, Buffer.from(body.content, body.encoding ?? "utf8")) }),
  },
  {
    name: `POST ${REPO}/git/trees`,
    needs: "contents",
    status: 201,
    answer: (call) => trees(call.state.dir + JSON.stringify(call.body), () => writeTree(call)),
  },
  {
    name: `POST ${REPO}/git/commits`,
    needs: "contents",
    status: 201,
    answer({ state, body: { tree, message, parents = [] } }) {
      if (!state.has("tree", tree)) throw new Refusal(422, "Tree SHA does not exist");
      if (!parents.every((sha: string) => state.has("commit", sha))) {
        throw new Refusal(422, "Parent SHA does not exist or is not a commit object");
      }
      // Each commit gets a time of its own, as it would with GitHub's spacing of writes.
      const author = {
        GIT_AUTHOR_NAME: state.settings.user.login,
        GIT_AUTHOR_DATE: `${1_700_000_000 + ++serial} +0000`,
      };
      const flags = parents.flatMap((sha: string) => ["-p", sha]);
      return commitOf(state, state.git(["commit-tree", tree, ...flags], message, author));
    },
  },
  {
    name: `POST ${REPO}/git/refs`,
    needs: "contents",
    status: 201,
    answer({ state, body: { ref, sha } }) {
      const branch = /^refs\/heads\/(.+)/.exec(ref)?.[1];
      if (!branch || !state.tryGit(["check-ref-format", ref]).ok)
        throw new Refusal(422, `${ref} is not a valid ref name.`);
      if (!state.has("commit", sha)) throw new Refusal(422, "Object does not exist");
      if (state.branches().has(branch)) throw new Refusal(422, "Reference already exists");
      if (!state.tryGit(["update-ref", ref, sha]).ok) throw new Refusal(422, "Reference update failed");
      return refOf(branch, sha);
    },
  },
  {
    name: `PATCH ${REPO}/git/refs/{ref}`,
    needs: "contents",
    answer({ state, params, body }) {
      const { branch, sha } = existingHead(state, params.ref!, noSuchRef());
      if (!state.has("commit", body.sha)) throw new Refusal(422, "Object does not exist");
      if (state.pulls.some((pull) => pull.queued && pull.branch === branch)) {
        throw new Refusal(422, "Branches that are queued for merging cannot be updated.");
      }
      if (!body.force && !state.contains(body.sha, sha)) throw new Refusal(422, "Update is not a fast forward");
      state.git(["update-ref", `refs/heads/${branch}`, body.sha]);
      return refOf(branch, body.sha);
    },
  },
  {
    name: `DELETE ${REPO}/git/refs/{ref}`,
    needs: "contents",
    status: 204,
    answer({ state, params }) {
      const { branch } = existingHead(state, params.ref!, noSuchRef());
      if (branch === state.settings.defaultBranch) throw new Refusal(422, "Cannot delete the default branch");
      state.git(["update-ref", "-d", `refs/heads/${branch}`]);
    },
  },
];
