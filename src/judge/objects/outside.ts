// How far an object's absence from the repository shows that the cluster lacks it.
import type { Release } from "../../repository/flux/model";
import { isUnknown, knownEntries, textOf, type ClusterTerraform, type Value } from "../../repository/terraform";
import type { Severity } from "../findings/catalog";
import type { Subject } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects, installsObjects, unrendered } from "../subject/unread";

/** The cluster's EKS add-ons, each with its settings. Undefined when only a plan could tell which there are. */
export function readAddons({ root, eks }: ClusterTerraform): Map<string, Value | undefined> | undefined {
  const listed = eks.get("addons") ?? eks.get("cluster_addons");
  const resources = root.instances.filter(({ type }) => type === "aws_eks_addon");
  if (isUnknown(listed) || resources.some((one) => textOf(one.get("addon_name")) === undefined)) return undefined;
  return new Map([
    ...knownEntries(listed),
    ...resources.map((one): [string, Value] => [
      textOf(one.get("addon_name")) ?? "",
      { configuration_values: one.get("configuration_values") ?? null },
    ]),
  ]);
}

/** We know what these add-ons bring. */
const PLAIN_ADDONS =
  /^(vpc-cni|coredns|kube-proxy|metrics-server|eks-pod-identity-agent|eks-node-monitoring-agent|snapshot-controller|aws-[\w-]+-csi-driver)$/;

export const usesAutoMode = ({ eks }: ClusterTerraform): boolean =>
  (eks.get("compute_config") ?? eks.get("cluster_compute_config")) !== undefined;

/** Terraform may put objects on the cluster: itself, through a module that we do not read, or through an add-on. */
export function mayInstall(terraform: ClusterTerraform): boolean {
  const { root } = terraform;
  const addons = readAddons(terraform);
  const isForeign = (source = ""): boolean => !/^\.|terraform-aws-modules\//.test(source);
  return (
    installsObjects(terraform) ||
    usesAutoMode(terraform) ||
    root.instances.some(({ type, source }) => type === "module" && isForeign(source)) ||
    !addons ||
    [...addons.keys()].some((name) => !PLAIN_ADDONS.test(name))
  );
}

/** Without its Terraform or a config, a cluster may be of any distribution. */
export const isOnEks = ({ terraform, declared }: Subject): boolean =>
  terraform !== undefined || declared.config !== undefined;

/** These charts bring nothing that others' objects need, but for the CRDs of their own groups. */
const SELF_CONTAINED =
  /^(karpenter(-crd)?|node-feature-discovery|aws-efa-k8s-device-plugin|neuron-helm-chart|metrics-server)$/;

export const isSelfContained = ({ chartName }: Release): boolean => SELF_CONTAINED.test(chartName);

export interface Coverage {
  /** Why absence proves nothing. Undefined when all that could hold the object was read. */
  unread: string | undefined;
  /** An error only where we write the Terraform, so that the cluster is known to start empty. */
  severity: Severity;
}

function explainUnread({ cluster, offline, terraform }: Subject, holder: Release | undefined): string | undefined {
  if (hasFailedBuild(cluster) || hasOutsideObjects(cluster)) return "a part of the cluster was not read";
  if (holder) return offline ? "--offline reads no chart" : "a release was not rendered with all of its values";
  return terraform && installsObjects(terraform) ? "Terraform installs objects too" : undefined;
}

/** `mayHold` tells whether a release whose objects we lack is likely to have the one that is sought. */
export function measureCoverage(subject: Subject, mayHold: (release: Release) => boolean): Coverage {
  const { declared, terraform, rendered } = subject;
  const partial = rendered.flatMap(({ release }) => (release.partialValues ? [release] : []));
  const unseen = [...unrendered(subject), ...partial];
  const startsEmpty = declared.config !== undefined && terraform !== undefined && !mayInstall(terraform);
  return {
    unread: explainUnread(subject, unseen.find(mayHold)),
    severity: startsEmpty && unseen.length === 0 ? "error" : "warning",
  };
}
