// Who and what may use the cluster: admins, access entries and Pod Identity associations.
import { enabled } from "../config/layers";
import type { ClusterSettings } from "../config/schema";
import { unique } from "../../base/data";
import type { ConfigLocation } from "./config-location";
import type { RoleRequest, Terraform } from "./terraform-model";

function resolveAccessEntries(
  parent: ConfigLocation,
  settings: ClusterSettings,
  admins: string[],
): Terraform["accessEntries"] {
  const principals = new Set(admins);
  return enabled(settings.accessEntries).map(([name, entry]) => {
    const scope = parent.within(["accessEntries", name], `access entry "${name}"`);
    const { principalArn, type = "STANDARD", username, kubernetesGroups = [], policies = [] } = entry;
    if (!principalArn) scope.error([], `${scope.subject} needs "principalArn"`, "Add the role's or user's ARN.");
    else if (principals.has(principalArn)) {
      scope.error(["principalArn"], `${principalArn} already has an access entry`, "EKS allows one. Remove the other.");
    } else principals.add(principalArn);
    if (type !== "STANDARD" && (username !== undefined || kubernetesGroups.length > 0)) {
      scope.error(["type"], `an entry of type ${type} takes no username or groups`, "Remove them.");
    }
    for (const [index, group] of kubernetesGroups.entries()) {
      if (!group.startsWith("system:")) continue;
      scope.error(
        ["kubernetesGroups", index],
        `EKS refuses the group ${group}`,
        "For full access, list the role under admins.",
      );
    }
    if (unique(policies.map(({ arn }) => arn)).length < policies.length) {
      scope.error(["policies"], `${scope.subject} lists a policy twice`, "Put all its namespaces in one item.");
    }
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
  return { admins, accessEntries: resolveAccessEntries(scope, settings, admins) };
}
