// A cluster's objects at the declared depth: Flux's kinds, ConfigMaps, Secrets, NodePools and EC2NodeClasses.
import { dig } from "../../base/data";
import { located } from "../../base/located";
import { assembleCluster } from "../flux/cluster";
import { readNoGit } from "../flux/git-source";
import type { FluxCluster, Problem, Release } from "../flux/model";
import { referenceIn } from "../flux/object";
import type { Root } from "../flux/roots";
import { walkCluster, type Walk } from "../flux/walk";
import { describeDoubt, findDoubt } from "./kustomize/manifest";
import { createDeclaredStep, type DeclaredStep } from "./kustomize/step";
import type { DeclaredCluster, Repository } from "./repository";

export type DeclaredWalk = Walk & Omit<DeclaredStep, "build">;

/** The fields of a release and of its sources that decide which chart it installs. */
export const CHART_FIELDS = ["chart", "chartRef", "version", "ref", "url", "sourceRef"].map((key) => ["spec", key]);

export async function declareRoot(repository: Repository, root: Root): Promise<DeclaredWalk> {
  const { build, builds, manifests } = createDeclaredStep(repository.manifestFiles);
  return {
    ...(await walkCluster(
      { build, variables: repository.run.variables, readGit: readNoGit },
      repository.files(),
      root,
    )),
    builds,
    manifests,
  };
}

function findUnmodelled({ known, manifests }: DeclaredWalk, { object, source }: Release): Problem | undefined {
  const chartRef = referenceIn(object, dig(object.value, "spec", "chartRef"), "OCIRepository");
  const [doubt] = [object, known.find(chartRef), source].flatMap((one) => {
    const manifest = one && manifests.get(one);
    return (manifest && findDoubt(manifest, ...CHART_FIELDS)) ?? [];
  });
  if (!doubt) return undefined;
  const fault = located(doubt.at, `its chart is not known: ${describeDoubt(doubt)}`, "Run `gitops-init check`.");
  // As with another repository's chart, Flux can read it and we cannot.
  return { ...fault, kind: "external-source", name: object.id };
}

/**
 * Runs no outside program. A release whose chart depends on a feature of kustomize that we do not model has no `chart`,
 * and `unresolved` names the feature. Where a build would fail, the fault is among the problems, and the objects are
 * those that can still be read.
 */
export async function declareCluster(repository: Repository, cluster: DeclaredCluster): Promise<FluxCluster> {
  const [walk, kubernetes] = await Promise.all([declareRoot(repository, cluster.root), cluster.kubernetes()]);
  const declared = assembleCluster(cluster.root, walk, kubernetes?.value);
  for (const release of declared.releases) {
    const unresolved = findUnmodelled(walk, release);
    if (!unresolved) continue;
    Object.assign(release, { chart: undefined, unresolved });
    declared.problems.push(unresolved);
  }
  return declared;
}
