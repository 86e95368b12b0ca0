import { DEFAULT_KUBERNETES, OLDEST_KUBERNETES } from "../../../model/facts/kubernetes";
import { DISCOVERY_TAG } from "../../../model/facts/labels";
import { unique } from "../../../base/data";
import { importAccess } from "./access";
import { importAddons } from "./addons";
import { OPTIONAL, type Draft } from "./draft";
import { takeIf, textsOf, type Field } from "./field";
import { importKarpenter } from "./karpenter";
import { importNetwork } from "./network";
import { importNodeGroups, zonesOfGroups } from "./node-groups";
import { isBefore } from "../../../base/versions";

const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

/** Without these it would be another kind of cluster, so listing them as left out is not enough. */
function refuseOtherKinds(root: Field): void {
  const fix = "Remove it from the file, or pass --existing to write only the Flux side for a running cluster.";
  const [outpost, auto] = [root.get("outpost"), root.get("autoModeConfig", "enabled")];
  const family = root.get("kubernetesNetworkConfig", "ipFamily");
  if (outpost.value) throw outpost.refusal("puts the control plane on AWS Outposts, which is not supported", fix);
  if (auto.flag()) throw auto.refusal("turns on EKS Auto Mode, which runs its own Karpenter and is not supported", fix);
  if (family.text()?.toLowerCase() === "ipv6")
    throw family.refusal("is IPv6, and only IPv4 clusters are supported", fix);
  takeIf(auto, false);
}

function importVersion(field: Field, cluster: Draft): void {
  const version = field.text();
  const isNamed = !version || /^(?:latest|default|auto)$/.test(version);
  const isGone = !isNamed && /^1\.\d+$/.test(version) && isBefore(version, OLDEST_KUBERNETES) && !cluster.existing;
  if (!isNamed && !isGone) return cluster.text("kubernetesVersion", field);
  cluster.set("kubernetesVersion", DEFAULT_KUBERNETES);
  if (isGone) field.leave(`EKS no longer offers ${version}, so the cluster gets ${DEFAULT_KUBERNETES}`);
  else if (version) field.leave(`a version is always written out, so the cluster gets ${DEFAULT_KUBERNETES}`);
  if (cluster.existing)
    cluster.note("The file names no Kubernetes version. Set kubernetesVersion to the one that runs.");
}

function importLogging(field: Field, logging: Draft): void {
  const types = field.get("enableTypes");
  const named = textsOf(types).flatMap((type) => (type === "*" || type === "all" ? LOG_TYPES : type));
  if (types.value) logging.set("types", unique(named), types);
  logging.number("retentionDays", field.get("logRetentionInDays"), OPTIONAL);
}

function importTags(field: Field, cluster: Draft): void {
  const tags = cluster.within("tags");
  for (const tag of field.entries()) {
    if (tag.key === DISCOVERY_TAG) tag.leave("only the private subnets and the nodes' security group get this tag");
    else tags.set(tag.key, tag.text() ?? "", tag, OPTIONAL);
  }
}

/** What flags of `init` put in place of the file's own. */
export interface Overrides {
  name?: string;
  region?: string;
  admins?: string[];
}

export function importCluster(root: Field, clusters: Draft, overrides: Overrides): void {
  const metadata = root.get("metadata");
  const [nameField, regionField] = [metadata.get("name"), metadata.get("region")];
  const [name, region] = [overrides.name ?? nameField.text(), overrides.region ?? regionField.text()];
  if (!name) throw nameField.refusal("is missing", "Add it, or pass --name.");
  if (!region) throw regionField.refusal("is missing", "Add it, or pass --region.");
  const cluster = clusters.open(name, nameField);
  cluster.set("region", region, regionField);
  for (const [field, value] of [
    [nameField, name],
    [regionField, region],
  ] as const) {
    if (field.value !== undefined && field.text() !== value) field.leave(`--${field.key} replaces it`);
  }
  importVersion(metadata.get("version"), cluster);
  if (cluster.existing)
    cluster.set("terraform", false, undefined, { comment: "it is running, so only the Flux side is written" });
  else refuseOtherKinds(root);
  importTags(metadata.get("tags"), cluster);
  importNetwork(root, cluster, region, zonesOfGroups(root));
  if (!cluster.existing) {
    importAccess(root, cluster, overrides.admins ?? []);
    importLogging(root.get("cloudWatch", "clusterLogging"), cluster.within("logging"));
    cluster.within("secretsEncryption").text("kmsKeyArn", root.get("secretsEncryption", "keyARN"));
    importAddons(root, cluster);
  }
  importNodeGroups(root, cluster, name);
  importKarpenter(root, cluster, name);
}
