// The files that source-controller makes of a GitRepository: its checkout, submodules and includes, less what is ignored.
import { posix } from "node:path";
import { isBelow, type CommitTree } from "../../base/tree";
import { nameRepository, resolveSubmoduleUrl, type GitRef, type GitRemotes } from "../../remote/git";
import { DownloadError } from "../../remote/http/failure";
import { cleanPath, composeArtifact, repositoryArtifact } from "./artifact";
import type { Artifact, BorrowedFiles, Gap, UnreadSource } from "./artifact";
import type { GitSpec } from "./schema";

/** Gives another repository's files at a ref. `hasLogin` says that the cluster has a login for it. */
export type GitReader = (url: string, ref: GitRef, hasLogin: boolean) => Promise<Artifact | UnreadSource>;

export const isUnreadSource = (source: Artifact | UnreadSource): source is UnreadSource => "kind" in source;

const fetched = new WeakMap<CommitTree, Artifact>();

export function createGitReader(remotes: { offline: boolean; git: () => GitRemotes }): GitReader {
  return async (url, ref, hasLogin) => {
    const name = nameRepository(url);
    if (remotes.offline)
      return {
        kind: "git-unread",
        message: `${name} is not fetched offline`,
        fix: "Run without --offline to read it.",
      };
    try {
      const tree = await remotes.git().readTree(url, ref);
      // The ref is no part of a file's name, so that a finding which a new ref keeps is not taken for a new one.
      const artifact = fetched.get(tree) ?? {
        ...repositoryArtifact(tree, new Map(), `${name}//`),
        revision: tree.commit,
      };
      fetched.set(tree, artifact);
      return artifact;
    } catch (error) {
      if (!(error instanceof DownloadError)) throw error;
      const login = error.kind === "denied" && hasLogin ? ", and only the cluster has the login" : "";
      const kind = error.kind === "missing" ? "missing-ref" : "git-unread";
      return { kind, message: error.message + login, fix: error.fix };
    }
  };
}

/** The declared depth asks no server. */
export const readNoGit: GitReader = (url) =>
  Promise.resolve({
    kind: "external-source",
    message: `only \`check\`, \`diff\` and \`build\` fetch ${nameRepository(url)}`,
    fix: "Run `gitops-init check`.",
  });

export const hasLogin = ({ secretRef, provider = "generic" }: GitSpec): boolean =>
  secretRef.name !== undefined || provider !== "generic";

/** Whether a GitRepository's own settings change which files it holds. */
export const shapesFiles = ({ ignore, include, recurseSubmodules, sparseCheckout }: GitSpec): boolean =>
  Boolean(ignore?.trim() || recurseSubmodules) || include.length + sparseCheckout.length > 0;

/** Flux follows submodules this deep. */
const DEEPEST_SUBMODULE = 10;

export interface ShapeRequest {
  checkout: Artifact;
  spec: GitSpec;
  readGit: GitReader;
  /** What each entry of `include` refers to, in the same order. */
  included: (Artifact | UnreadSource)[];
}

export async function shapeCheckout({ checkout, spec, readGit, included }: ShapeRequest): Promise<Artifact> {
  const files: BorrowedFiles = new Map();
  const gaps: Gap[] = [];
  const revision: unknown[] = [checkout.revision, spec.ignore, spec.sparseCheckout, spec.include];

  async function addCheckout(artifact: Artifact, url: string, folder: string, depth: number): Promise<void> {
    for (const path of artifact.listCheckout()) files.set(posix.join(folder, path), [artifact, path]);
    if (!spec.recurseSubmodules || depth >= DEEPEST_SUBMODULE) return;
    for (const { path, url: written, commit } of artifact.submodules ?? []) {
      const [address, inner] = [resolveSubmoduleUrl(written, url), posix.join(folder, path)];
      const read = await readGit(address, { commit }, hasLogin(spec));
      revision.push(inner, commit);
      if (isUnreadSource(read)) gaps.push({ ...read, folder: inner });
      else await addCheckout(read, address, inner, depth + 1);
    }
  }
  await addCheckout(checkout, spec.url ?? "", ".", 0);

  const sparse = spec.sparseCheckout.map((folder) => folder.replace(/^\.\//, ""));
  for (const path of sparse.length > 0 ? files.keys() : [])
    if (!sparse.some((folder) => path.startsWith(folder))) files.delete(path);

  for (const [index, { repository, fromPath = ".", toPath }] of spec.include.entries()) {
    const [source, from, to] = [included[index], cleanPath(fromPath), cleanPath(toPath || (repository.name ?? ""))];
    if (!source) continue;
    if (isUnreadSource(source)) {
      gaps.push({ ...source, folder: to });
      revision.push(source.revision);
      continue;
    }
    const move = (path: string): string => cleanPath(posix.join(to, posix.relative(from, path)));
    revision.push(source.revision);
    for (const path of source.paths) if (isBelow(path, from)) files.set(move(path), [source, path]);
    for (const gap of source.gaps ?? []) {
      if (isBelow(gap.folder, from)) gaps.push({ ...gap, folder: move(gap.folder) });
      else if (isBelow(from, gap.folder)) gaps.push({ ...gap, folder: to });
    }
  }

  const { isUnseen } = checkout;
  return {
    ...composeArtifact(files, checkout, spec.ignore ?? ""),
    gaps,
    revision: JSON.stringify(revision),
    isUnseen: isUnseen && ((path) => isUnseen(path) && ![...files.keys()].some((file) => isBelow(file, path))),
  };
}
