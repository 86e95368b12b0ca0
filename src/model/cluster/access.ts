// Who and what may use the cluster: admins, access entries and Pod Identity associations.
import { enabled } from "../config/layers";
import type { ClusterSettings } from "../config/schema";
import { unique } from "../../base/data";
import type { ConfigLocation } from "./config-location";
import type { RoleRequest, Terraform } from "./terraform-model";

function resolveAccessEntries(parent: ConfigLocation, settings: ClusterSettings): Terraform["accessEntries"] {
  return enabled(settings.accessEntries).map(([name, entry]) => {
    const scope = parent.within(["accessEntries", name], `access entry "${name}"`);
    if (!entry.principalArn) scope.error([], `${scope.subject} needs "principalArn"`, "Add the role's or user's ARN.");
    return { ...entry, name };
  });
}

export function requestAssociationRoles(
  parent: ConfigLocation,
  settings: ClusterSettings,
  cluster: string,
): RoleRequest[] {
  return enabled(settings.podIdentityAssociations).map(([name, entry]) => {
    const scope = parent.within(["podIdentityAssociations", name], `association "${name}"`);
    const { namespace = "", serviceAccount = name, roleArn, iamPolicies } = entry;
    if (!namespace) scope.error([], `${scope.subject} needs "namespace"`, "Add the service account's namespace.");
    if (/[A-Z_]/.test(serviceAccount)) {
      scope.error([], `"${name}" cannot be a service account's name`, "Set serviceAccount.");
    }
    if ((roleArn === undefined) === (iamPolicies === undefined)) {
      scope.error([], `${scope.subject} needs either roleArn or iamPolicies`, "Set exactly one of them.");
    }
    return {
      requester: name,
      entry: ["podIdentityAssociations", name],
      label: `pod_${name}`,
      kind: "pod-identity",
      boundBy: "association",
      namespace,
      serviceAccount,
      roleName: `${cluster}-pod-${name}`,
      roleArn,
      policies: unique(iamPolicies ?? []).sort(),
      statements: [],
    };
  });
}

export function resolveAccess(
  scope: ConfigLocation,
  settings: ClusterSettings,
): Pick<Terraform, "admins" | "accessEntries"> {
  const admins = unique(settings.admins ?? []).sort();
  return { admins, accessEntries: resolveAccessEntries(scope, settings) };
}
