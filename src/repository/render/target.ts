// What Helm learns from the cluster, and how the cluster's helm-controller treats what Helm renders.
import { dig, textAt, unique } from "../../base/data";
import { findKubernetesVersion, isBefore, spellKubernetes } from "../../base/versions";
import { DEFAULT_KUBERNETES } from "../../model/facts/kubernetes";
import { listServedApis } from "../../model/facts/served-apis";
import type { Run } from "../../model/run";
import { openRepository, type Repository } from "../declared/repository";
import type { FluxCluster, Release } from "../flux/model";
import type { Chart } from "./model";

export type RenderCluster = Pick<
  FluxCluster,
  "kubernetesVersion" | "apiVersions" | "secrets" | "objects" | "fluxVersion" | "featureGates"
>;

export interface Capabilities {
  kubeVersion: string;
  apiVersions: string[];
}

export interface RenderTarget extends Capabilities {
  /** Why Helm would refuse the chart on this cluster, though `helm template` may not. */
  refusal: string | undefined;
  /** Whether the post-renderers see hooks. Undefined when the repository does not tell. */
  patchesHooks: boolean | undefined;
}

const repositories = new WeakMap<Run, Repository>();

/** A cluster beside the EKS ones, such as one for local tests, gets their minor without being one of them. */
async function isOnEks(run: Run, name: string): Promise<boolean> {
  const { clusters = [], settings } = run.config ?? {};
  if (clusters.some(({ key }) => key === name)) return true;
  if (clusters.length === 0 && settings?.defaults?.kubernetesVersion) return true;
  const repository = repositories.get(run) ?? openRepository(run);
  repositories.set(run, repository);
  const declared = repository.clusters().find((cluster) => cluster.name === name);
  return (await declared?.terraform())?.found !== undefined;
}

function patchesHooks(cluster: RenderCluster, { object }: Release): boolean | undefined {
  const strategy = dig(object.value, "spec", "postRenderStrategy");
  if (strategy !== undefined) return strategy !== "nohooks";
  if (cluster.fluxVersion === undefined) return undefined;
  return !isBefore(cluster.fluxVersion, "2.9") && !cluster.featureGates.UseHelm3Defaults;
}

export async function findTarget(
  run: Run,
  cluster: RenderCluster,
  release: Release,
  chart: Chart,
): Promise<RenderTarget> {
  const minor = cluster.kubernetesVersion ?? DEFAULT_KUBERNETES;
  const onEks = cluster.kubernetesVersion !== undefined && (await isOnEks(run, release.cluster));
  const constraint = textAt(chart.metadata, "kubeVersion") ?? "";
  const accepted = findKubernetesVersion(constraint, minor, onEks);
  // Where the minor itself is wrong, helm says so.
  const isRefused = !accepted && findKubernetesVersion(constraint, minor, false) !== undefined;
  return {
    kubeVersion: accepted ?? spellKubernetes(minor, 0, onEks),
    apiVersions: unique([...listServedApis(minor), ...cluster.apiVersions]),
    refusal: isRefused
      ? `${chart.name} ${chart.version} requires kubeVersion ${constraint}, which admits no prerelease, and EKS reports itself as one: v${minor}.x-eks-…`
      : undefined,
    patchesHooks: patchesHooks(cluster, release),
  };
}
