// How far an object's absence from the repository shows that the cluster lacks it.
import { listAddonNames } from "../../repository/cluster/terraform-addons";
import { openModule, usesAutoMode } from "../../repository/cluster/terraform-module";
import { installsObjects } from "../../repository/cluster/terraform-installs";
import type { Release } from "../../repository/flux/model";
import type { ClusterTerraform } from "../../repository/terraform";
import type { Severity } from "../findings/catalog";
import type { Subject } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects, unrendered } from "../subject/unread";

/** We know what these add-ons bring. */
const PLAIN_ADDONS =
  /^(vpc-cni|coredns|kube-proxy|metrics-server|eks-pod-identity-agent|eks-node-monitoring-agent|snapshot-controller|aws-[\w-]+-csi-driver)$/;

export const isInAutoMode = ({ terraform }: Subject): boolean =>
  terraform !== undefined && usesAutoMode(openModule(terraform.eks));

/** Terraform may put objects on the cluster: itself, through a module that we do not read, or through an add-on. */
function mayInstall(terraform: ClusterTerraform): boolean {
  const { root } = terraform;
  const addons = listAddonNames(terraform);
  const isForeign = (source = ""): boolean => !/^\.|terraform-aws-modules\//.test(source);
  return (
    installsObjects(terraform) ||
    usesAutoMode(openModule(terraform.eks)) ||
    root.instances.some(({ type, source }) => type === "module" && isForeign(source)) ||
    !addons ||
    addons.some((name) => !PLAIN_ADDONS.test(name))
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
