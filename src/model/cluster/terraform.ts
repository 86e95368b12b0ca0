// The part of a cluster that only its Terraform needs.
import type { ClusterSettings } from "../config/schema";
import { isRecord, unique, type KeyPath } from "../../base/data";
import { requestAssociationRoles, resolveAccess } from "./access";
import { resolveAddons } from "./addons";
import { resolveCi } from "./ci";
import type { Controllers } from "./model";
import { resolveNetwork } from "./network";
import type { PoolCluster } from "./node-pools";
import type { ConfigLocation } from "./config-location";
import { DEFAULT_MODULES } from "./versions";
import type { RoleRequest, Terraform } from "./terraform-model";

/** The settings that `terraform: false` leaves without effect. */
const TERRAFORM_ONLY = [
  "accessEntries",
  "addons",
  "admins",
  "endpoint",
  "logging",
  "nodeIamPolicies",
  "podIdentityAssociations",
  "secretsEncryption",
  "serviceCidr",
] as const;

export function warnOfUnusedSettings(scope: ConfigLocation, settings: ClusterSettings): void {
  const builds = settings.terraform !== false;
  for (const key of builds ? (["karpenter"] as const) : TERRAFORM_ONLY) {
    if (settings[key] === undefined || !scope.isOwn([key])) continue;
    const why = builds ? "the Terraform creates and names all of this" : "terraform is false";
    scope.warn([key], `${key} has no effect in ${scope.subject}: ${why}`, "Remove it.");
  }
}

/** Terraform composes accents in every string, which would change a tag or a command without a word. */
function checkUnicode(scope: ConfigLocation, value: unknown, path: KeyPath): void {
  if (Array.isArray(value)) value.forEach((item, index) => checkUnicode(scope, item, [...path, index]));
  else if (isRecord(value)) {
    for (const [key, item] of Object.entries(value))
      for (const part of [key, item]) checkUnicode(scope, part, [...path, key]);
  } else if (typeof value === "string" && (value !== value.normalize() || /\p{Cs}/u.test(value))) {
    scope.error(path, "Terraform would rewrite this text, because it is not in Unicode's composed form", "Retype it.");
  }
}

function resolveBackend(scope: ConfigLocation, key: string, { settings, region }: PoolCluster): Terraform["backend"] {
  const backend = typeof settings.terraform === "object" ? settings.terraform.backend : undefined;
  if (!backend) return undefined;
  if (!backend.bucket)
    scope.error(["terraform", "backend"], `backend needs "bucket"`, "Name an S3 bucket that exists.");
  return {
    bucket: backend.bucket ?? "",
    key: backend.key ?? `${key}/terraform.tfstate`,
    region: backend.region ?? region,
  };
}

export function resolveTerraform(
  scope: ConfigLocation,
  key: string,
  cluster: PoolCluster,
  controllers: Controllers,
  appRoles: RoleRequest[],
): Terraform {
  const { settings, running, name } = cluster;
  for (const part of ["tags", "nodeGroups", "addons", "accessEntries"] as const)
    checkUnicode(scope, settings[part], [part]);
  const addons = resolveAddons(scope, settings, cluster, controllers);
  const { types = ["api", "audit", "authenticator"], retentionDays = 90 } = settings.logging ?? {};
  const terraform = {
    ...resolveNetwork(scope, settings, { ...cluster, places: running.places }),
    ...resolveAccess(scope, settings),
    modules: { eks: running.module("eks") ?? DEFAULT_MODULES.eks, vpc: running.module("vpc") ?? DEFAULT_MODULES.vpc },
    backend: resolveBackend(scope, key, cluster),
    roleName: `${name}-cluster`,
    logging: { types: unique(types).sort(), retentionDays },
    kmsKeyArn: settings.secretsEncryption?.kmsKeyArn,
    nodeIamPolicies: unique(settings.nodeIamPolicies ?? []).sort(),
    addons,
    roles: [
      ...appRoles,
      ...addons.flatMap(({ identity }) => identity ?? []),
      ...requestAssociationRoles(scope, settings, name),
    ],
    cniOnNodeRoles: !addons.some((addon) => addon.name === "vpc-cni" && addon.identity),
  };
  return { ...terraform, ci: resolveCi(scope, { ...cluster, key }, terraform) };
}
