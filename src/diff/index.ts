import { repositoryArtifact } from "../flux/artifact";
import { createReader } from "../flux/build";
import type { ReadOptions } from "../flux/model";
import { checkPaths, rootsOf, type Root } from "../flux/roots";
import { createRegistry, type Registry } from "../registry/index";
import type { Tree } from "../repo/tree";
import { byText } from "../text/data";
import { compareCluster } from "./cluster";
import { editsBetween, type Side } from "./edits";
import { withoutSecrets } from "./hide";
import type { RepositoryDiff } from "./model";
import { pairsOf, type Pair } from "./pairs";

export { diffDocument, isEmpty } from "./document";
export type * from "./model";

export interface CompareOptions extends Omit<ReadOptions, "offline"> {
  /** A client to share with other work. By default one is made from the mirrors. */
  registry?: Registry;
  progress?: (text: string) => void;
}

/** Each cluster's root in both trees. One that only one tree declares is read in the other too, if its folder is there. */
function clustersIn(sides: [Side, Side], paths: string[] | undefined): { name: string; roots: Pair<Root> }[] {
  const [before = [], after = []] = sides.map(({ repository }) =>
    rootsOf(repository, paths).filter(({ path }) => repository.entries(path)),
  );
  const keyOf = ({ name, path }: Root): string => after.find((root) => root.path === path)?.name ?? name;
  return pairsOf(before, after, keyOf)
    .map(([old, now]) => {
      const root = (now ?? old) as Root;
      const inferred = ({ repository }: Side): Root | undefined =>
        repository.entries(root.path)?.length ? root : undefined;
      return { name: root.name, roots: [old ?? inferred(sides[0]), now ?? inferred(sides[1])] satisfies Pair<Root> };
    })
    .sort((a, b) => byText(a.name, b.name));
}

/** What going from one tree to another does to each cluster. Throws an InputError when helm or kustomize is missing. */
export async function diffTrees(before: Tree, after: Tree, options: CompareOptions = {}): Promise<RepositoryDiff> {
  const reader = createReader(options);
  const sideOf = (tree: Tree): Side => ({ tree, repository: repositoryArtifact(tree, reader.parsed) });
  const sides: [Side, Side] = [sideOf(before), sideOf(after)];
  checkPaths(options.paths, ...sides.map(({ repository }) => repository));
  const registry = options.registry ?? createRegistry(options);
  const comparison = { ...options, reader, registry, sides, edits: editsBetween(...sides) };
  const clusters = clustersIn(sides, options.paths);
  const parts = await Promise.all(clusters.map(({ name, roots }) => compareCluster(comparison, name, roots)));
  const diff: RepositoryDiff = {
    releases: parts.flatMap((part) => part.releases),
    clusters: parts.flatMap((part) => part.clusters),
    skipped: parts.flatMap((part) => part.skipped),
    failed: parts.some((part) => part.failed),
  };
  if (clusters.length === 0) {
    diff.skipped.push({ name: "the repository", reason: "no Flux objects were found; name the root with --path" });
  }
  return withoutSecrets(
    diff,
    parts.flatMap((part) => part.secrets),
  );
}
