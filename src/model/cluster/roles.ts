// The IAM roles that a cluster's Terraform creates. Their names are account-wide, and blind to case.
import type { KeyPath } from "../../base/data";
import { partitionOf } from "../facts/regions";
import type { Infrastructure } from "./model";
import type { ConfigLocation } from "./config-location";
import type { Terraform } from "./terraform-model";

export const LONGEST_ROLE = 64;

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

/** `policy` is the part of an AWS managed policy's ARN after `policy/`. */
export const nameManagedPolicy = (policy: string, region: string): string =>
  `arn:${partitionOf(region)}:iam::aws:policy/${policy}`;

interface RoleName {
  name: string;
  /** This is the config's entry whose name is part of the role's, if there is one. */
  entry?: KeyPath;
}

/** The names that we chose come first, so that a clash is reported at an entry that the user can rename. */
function listRoleNames({ karpenter, nodeGroups }: Infrastructure, terraform: Terraform): RoleName[] {
  const names: RoleName[] = [
    { name: terraform.roleName },
    ...(karpenter ? [{ name: karpenter.nodeRole }] : []),
    ...nodeGroups.map(({ name, roleName }) => ({ name: roleName, entry: ["nodeGroups", name] })),
    ...terraform.roles.filter(({ roleArn }) => !roleArn).map(({ roleName, entry }) => ({ name: roleName, entry })),
  ];
  return [...names.filter(({ entry }) => !entry), ...names.filter(({ entry }) => entry)];
}

function checkRoleNames(scope: ConfigLocation, roles: RoleName[]): void {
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

function checkAssociations(scope: ConfigLocation, { roles }: Terraform): void {
  const accounts = new Set<string>();
  for (const { boundBy, namespace, serviceAccount, requester, entry = ["apps", requester] } of roles) {
    if (boundBy !== "association") continue;
    const account = `${namespace}/${serviceAccount}`;
    if (accounts.has(account)) {
      scope.error(entry, `${account} already has an association`, "EKS allows one. Remove the other.");
    }
    accounts.add(account);
  }
}

function checkPodIdentityAgent(scope: ConfigLocation, { addons, roles }: Terraform): void {
  if (addons.some(({ name }) => name === POD_IDENTITY_AGENT)) return;
  const users = roles.filter(({ kind }) => kind === "pod-identity").map(({ requester }) => requester);
  if (users.length === 0) return;
  const message = `${POD_IDENTITY_AGENT} is off, but ${users.join(", ")} would get AWS credentials through Pod Identity`;
  scope.error(["addons", POD_IDENTITY_AGENT], message, "Turn it on again.");
}

export function checkRoles(scope: ConfigLocation, cluster: Infrastructure, terraform: Terraform): void {
  checkRoleNames(scope, listRoleNames(cluster, terraform));
  checkAssociations(scope, terraform);
  checkPodIdentityAgent(scope, terraform);
}
