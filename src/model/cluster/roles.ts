// The IAM roles that a cluster's Terraform creates. Their names are account-wide, and blind to case.
import type { KeyPath } from "../../base/data";
import { POD_IDENTITY_AGENT } from "./addons";
import type { Infrastructure } from "./model";
import type { ConfigLocation } from "./config-location";
import type { Terraform } from "./terraform-model";

export const LONGEST_ROLE = 64;

interface Role {
  name: string;
  /** The entry whose name is part of the role's, if any. */
  entry?: KeyPath;
}

function rolesOf({ karpenter, nodeGroups }: Infrastructure, terraform: Terraform): Role[] {
  const fixed = [
    terraform.roleName,
    ...(karpenter ? [karpenter.controllerRole, karpenter.nodeRole] : []),
    ...terraform.addons.flatMap(({ identity }) => (identity && !identity.roleArn ? identity.roleName : [])),
  ];
  return [
    ...fixed.map((name) => ({ name })),
    ...nodeGroups.map(({ name, roleName }) => ({ name: roleName, entry: ["nodeGroups", name] })),
    ...terraform.podIdentityAssociations
      .filter(({ roleArn }) => !roleArn)
      .map(({ name, roleName }) => ({ name: roleName, entry: ["podIdentityAssociations", name] })),
  ];
}

export function checkRoleNames(scope: ConfigLocation, cluster: Infrastructure, terraform: Terraform): void {
  const roles = rolesOf(cluster, terraform);
  const refuse = (name: string, path: KeyPath, what: string): void =>
    scope.error(
      path,
      `the IAM role name ${name} is too long: it has ${name.length} characters, and AWS allows ${LONGEST_ROLE}`,
      `Shorten ${what} by ${name.length - LONGEST_ROLE}.`,
    );
  const tooLong = roles.filter(({ name }) => name.length > LONGEST_ROLE).sort((a, b) => b.name.length - a.name.length);
  const fixed = tooLong.find(({ entry }) => !entry);
  if (fixed) refuse(fixed.name, ["name"], "the cluster's name");
  else for (const { name, entry = [] } of tooLong) refuse(name, entry, "this name or the cluster's");

  const seen = new Set<string>();
  for (const { name, entry = [] } of roles) {
    if (seen.has(name.toLowerCase())) {
      scope.error(entry, `two IAM roles would be named ${name}, since AWS ignores case`, "Rename this entry.");
    }
    seen.add(name.toLowerCase());
  }
}

export function checkPodIdentity(scope: ConfigLocation, { karpenter }: Infrastructure, terraform: Terraform): void {
  if (terraform.addons.some(({ name }) => name === POD_IDENTITY_AGENT)) return;
  const users = [
    ...(karpenter ? ["karpenter"] : []),
    ...terraform.addons.filter(({ identity }) => identity?.kind === "pod-identity").map(({ name }) => name),
    ...terraform.podIdentityAssociations.map(({ name }) => name),
  ];
  if (users.length === 0) return;
  const message = `${POD_IDENTITY_AGENT} is off, but ${users.join(", ")} would get AWS credentials through Pod Identity`;
  scope.error(["addons", POD_IDENTITY_AGENT], message, "Turn it on again.");
}
