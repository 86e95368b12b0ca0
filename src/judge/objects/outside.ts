// How far an object's absence from the repository shows that the cluster lacks it.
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

/** Terraform may put objects on the cluster: itself, through a module that we do not read, or through an add-on. */
function mayInstall(terraform: ClusterTerraform): boolean {
  const { root, eks } = terraform;
  const addons = readAddons(terraform);
  const isForeign = (source = ""): boolean => !/^\.|terraform-aws-modules\//.test(source);
  return (
    installsObjects(terraform) ||
    (eks.get("compute_config") ?? eks.get("cluster_compute_config")) !== undefined ||
    root.instances.some(({ type, source }) => type === "module" && isForeign(source)) ||
    !addons ||
    [...addons.keys()].some((name) => !PLAIN_ADDONS.test(name))
  );
}

export interface Coverage {
  /** Why absence proves nothing. Undefined when all that Flux applies was read. */
  unread: string | undefined;
  /** An error only where we write the Terraform, so that the cluster is known to start empty. */
  severity: Severity;
}

function explainUnread(subject: Subject): string | undefined {
  const { cluster, offline, rendered, terraform } = subject;
  if (offline) return "--offline reads no chart";
  if (hasFailedBuild(cluster) || hasOutsideObjects(cluster)) return "a part of the cluster was not read";
  if (unrendered(subject).length > 0) return "a release was not rendered";
  if (rendered.some(({ release }) => release.partialValues)) return "a release has values from elsewhere";
  return terraform && installsObjects(terraform) ? "Terraform installs objects too" : undefined;
}

export function measureCoverage(subject: Subject): Coverage {
  const { declared, terraform } = subject;
  const startsEmpty = declared.config !== undefined && terraform !== undefined && !mayInstall(terraform);
  return { unread: explainUnread(subject), severity: startsEmpty ? "error" : "warning" };
}
