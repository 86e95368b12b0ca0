// What Flux would apply, with the charts rendered and nothing of a secret left.
import { dig, textAt } from "../../base/data";
import { located, refusal } from "../../base/located";
import type { Run } from "../../model/run";
import { buildCluster } from "../../repository/built/cluster";
import { secretDataIn } from "../../repository/change/hide";
import { openRepository } from "../../repository/declared/repository";
import { selectClusters } from "../../repository/declared/select-clusters";
import { createReader } from "../../repository/flux/build";
import type { FluxCluster, KubeObject, Kustomization, Release } from "../../repository/flux/model";
import { checkPaths } from "../../repository/flux/roots";
import { renderRelease, type RenderedRelease, type Rendering } from "../../repository/render";
import { createTextHider, hideObjects, maskName } from "./hide";
import type { BuildResult, BuiltObject } from "./model";
import { listUnread, listUnrendered, omitOffline } from "./omissions";
import { checkNames, selectParts, type Selection } from "./only";

export type { BuildResult };

export interface BuildOptions {
  /** Only these releases and Kustomizations. */
  only?: string[];
}

async function buildSelectedClusters(run: Run): Promise<FluxCluster[]> {
  const repository = openRepository(run);
  checkPaths(run.paths, repository.files());
  const declared = selectClusters(repository);
  if (declared.length === 0) {
    const fix = run.config?.clusters.length
      ? "Run `gitops-init generate` first."
      : "Run this in a Flux repository, or name its root with --path.";
    throw refusal("there is nothing for Flux here", fix);
  }
  const reader = createReader(run);
  return Promise.all(declared.map((cluster) => buildCluster(repository, cluster, reader)));
}

function listInstalled({ release, crds, objects }: RenderedRelease): KubeObject[] {
  const { spec } = release.object.value;
  const onInstall = textAt(spec, "install", "crds") ?? (dig(spec, "install", "skipCRDs") ? "Skip" : "Create");
  const skipsFolder = onInstall === "Skip" && (textAt(spec, "upgrade", "crds") ?? "Skip") === "Skip";
  return [...crds.filter(({ fromCrdsFolder }) => !(fromCrdsFolder && skipsFolder)), ...objects];
}

function listObjects(
  { cluster, kustomizations }: Selection,
  rendered: RenderedRelease[],
  secrets: string[],
): BuiltObject[] {
  function place(objects: KubeObject[], owner: Kustomization, release?: Release): BuiltObject[] {
    return hideObjects(objects, secrets).map((object) => ({
      cluster: cluster.name,
      kustomization: owner.object ? maskName(owner.object) : owner.name,
      release: release ? maskName(release.object) : null,
      object,
    }));
  }
  return cluster.kustomizations.flatMap((owner) => [
    ...(kustomizations.includes(owner) ? place(owner.objects, owner) : []),
    ...rendered.flatMap((one) =>
      one.release.object.owner === owner ? place(listInstalled(one), owner, one.release) : [],
    ),
  ]);
}

/** Throws an InputError when it cannot run at all. What it cannot build is in `skipped`. */
export async function build(run: Run, { only = [] }: BuildOptions = {}): Promise<BuildResult> {
  const { offline } = run.remotes;
  const clusters = await buildSelectedClusters(run);
  const given = clusters.flatMap(({ secrets, objects }) => [...secrets, ...secretDataIn(objects)]);
  checkNames(
    clusters,
    only,
    createTextHider(
      given,
      clusters.flatMap(({ objects }) => objects),
    ),
  );

  async function render({ cluster, releases }: Selection): Promise<Rendering[]> {
    if (offline || releases.length === 0) return [];
    run.progress(`Rendering the releases of ${cluster.name}`);
    // What is secret in one cluster is secret in all.
    const target = { ...cluster, secrets: given };
    return Promise.all(releases.map((release) => renderRelease(run, target, release)));
  }

  const parts = await Promise.all(
    clusters.map(async (cluster) => {
      const selection = selectParts(cluster, only);
      const renderings = await render(selection);
      return { selection, renderings, rendered: renderings.filter((one) => one.ok) };
    }),
  );
  const allRendered = parts.flatMap(({ rendered }) => rendered);
  const secrets = [...given, ...allRendered.flatMap(({ objects }) => secretDataIn(objects))];
  const hide = createTextHider(
    secrets,
    clusters.flatMap(({ objects }) => objects),
  );
  const skipped = parts.flatMap(({ selection, renderings }) => [
    ...listUnread(selection, offline),
    ...renderings.flatMap(listUnrendered),
    ...(offline ? selection.releases.map(omitOffline) : []),
  ]);
  return {
    objects: parts.flatMap(({ selection, rendered }) => listObjects(selection, rendered, secrets)),
    skipped: skipped.map((one) => ({ ...one, name: hide(one.name), reason: hide(one.reason) })),
    warnings: allRendered.flatMap(({ release, warnings = [] }) =>
      warnings.map((text) => located(release.versionAt(), hide(text), "")),
    ),
    complete: skipped.length === 0,
  };
}
