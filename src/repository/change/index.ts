// What going from one state of a repository to another does to its clusters.
import { byText } from "../../base/data";
import type { Run } from "../../model/run";
import { openRepository, type Repository } from "../declared/repository";
import { createReader } from "../flux/build";
import { checkPaths, type Root } from "../flux/roots";
import { isTerraformFile } from "../terraform";
import { selectClusters } from "../declared/select-clusters";
import { compareCluster, type ClusterComparison, type Comparison } from "./cluster";
import { editsBetween } from "./edits";
import { withoutSecrets } from "./hide";
import type { RepositoryDiff } from "./model";
import { pairsOf, type Pair } from "./pairs";
import { listUnfollowedFiles, listUnfollowedSubmodules } from "./unfollowed";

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

/** Two states of a repository, and what differs in their Flux objects. */
export interface RepositoryComparison extends Comparison {
  parts: ClusterComparison[];
  diff: RepositoryDiff;
}

/** Throws an InputError when helm or kustomize is missing, or when the run names a cluster that neither state has. */
export async function compareRepositories(before: Run, after: Run): Promise<RepositoryComparison> {
  const reader = createReader(after);
  const sides: [Repository, Repository] = [openRepository(before, reader.parsed), openRepository(after, reader.parsed)];
  checkPaths(after.paths, ...sides.map(({ files }) => files()));
  // This refuses a name that neither state knows. A cluster that only one of them has is compared too.
  selectClusters(sides[1], [sides[0]]);
  const comparison = { reader, sides, edits: editsBetween(...sides) };
  const clusters = clustersIn(sides).filter(({ name }) => after.clusters.length === 0 || after.clusters.includes(name));
  const parts = await Promise.all(clusters.map(({ name, roots }) => compareCluster(comparison, name, roots)));
  const diffs = parts.map(({ diff }) => diff);
  const skipped = [
    ...diffs.flatMap((part) => part.skipped),
    ...listUnfollowedFiles(comparison, parts),
    ...listUnfollowedSubmodules(comparison, parts),
  ];
  if (clusters.length === 0 && !sides.some(({ run }) => run.tree.paths().some(isTerraformFile))) {
    const reason = "no Flux objects were found; name the root with --path";
    skipped.push({ name: "the repository", reason, code: "no-root" });
  }
  const diff: RepositoryDiff = {
    releases: diffs.flatMap((part) => part.releases),
    clusters: diffs.flatMap((part) => part.clusters),
    skipped: [...new Map(skipped.map((entry) => [`${entry.name} ${entry.reason}`, entry])).values()],
    failed: diffs.some((part) => part.failed),
  };
  const secrets = diffs.flatMap((part) => part.secrets);
  return { ...comparison, parts, diff: withoutSecrets(diff, secrets) };
}
