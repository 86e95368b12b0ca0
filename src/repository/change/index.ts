// What going from one state of a repository to another does to its clusters.
import { byText } from "../../base/data";
import type { Run } from "../../model/run";
import { openRepository, type Repository } from "../declared/repository";
import { createReader } from "../flux/build";
import { checkPaths, type Root } from "../flux/roots";
import { compareCluster } from "./cluster";
import { editsBetween } from "./edits";
import { withoutSecrets } from "./hide";
import type { RepositoryDiff } from "./model";
import { pairsOf, type Pair } from "./pairs";

export type * from "./model";

/** Each cluster's root in both trees. One that only one tree declares is read in the other too, if its folder is there. */
function clustersIn(sides: [Repository, Repository]): { name: string; roots: Pair<Root> }[] {
  const [before = [], after = []] = sides.map(({ clusters, files }) =>
    clusters().flatMap(({ root }) => (files().entries(root.path) ? root : [])),
  );
  const keyOf = ({ name, path }: Root): string => after.find((root) => root.path === path)?.name ?? name;
  return pairsOf(before, after, keyOf)
    .map(([old, now]) => {
      const root = (now ?? old) as Root;
      const inferred = ({ files }: Repository): Root | undefined =>
        files().entries(root.path)?.length ? root : undefined;
      return { name: root.name, roots: [old ?? inferred(sides[0]), now ?? inferred(sides[1])] satisfies Pair<Root> };
    })
    .sort((a, b) => byText(a.name, b.name));
}

/** Throws an InputError when helm or kustomize is missing. */
export async function compareRuns(before: Run, after: Run): Promise<RepositoryDiff> {
  const reader = createReader(after);
  const sides: [Repository, Repository] = [openRepository(before, reader.parsed), openRepository(after, reader.parsed)];
  checkPaths(after.paths, ...sides.map(({ files }) => files()));
  const comparison = { reader, sides, edits: editsBetween(...sides) };
  const clusters = clustersIn(sides);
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
