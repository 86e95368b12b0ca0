import type { FluxCluster, Release } from "../../repository/flux/model";
import type { ClusterTerraform } from "../../repository/terraform";
import type { Subject } from "./rule";

/** A build failed, so whatever it would have applied is unknown, and its absence is not a second fault. */
export function hasFailedBuild(cluster: FluxCluster): boolean {
  return cluster.kustomizations.some(({ state }) => state === "failed");
}

/** The cluster gets objects from somewhere that we do not read, so something absent here may exist there. */
export function hasOutsideObjects(cluster: FluxCluster): boolean {
  return (
    cluster.kustomizations.some(({ state }) => state === "external") ||
    cluster.problems.some(({ kind }) => kind === "remote-base") ||
    cluster.objects.some(({ kind }) => kind === "ResourceSet")
  );
}

/** Terraform puts objects on the cluster too. */
export const installsObjects = ({ root }: ClusterTerraform): boolean =>
  root.instances.some(({ type }) => /^(helm_|kubernetes_|kubectl_)/.test(type));

/** The releases whose objects we do not have. */
export function unrendered({ cluster, rendered }: Subject): Release[] {
  return cluster.releases.filter((release) => !rendered.some((one) => one.release === release));
}
