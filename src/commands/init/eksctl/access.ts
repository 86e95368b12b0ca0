// Access entries, aws-auth mappings and Pod Identity associations.
import type { DataMap } from "../../../base/data";
import type { Draft } from "./draft";
import { takeIf, textsOf, type Field } from "./field";

const ADMIN_POLICY = "/AmazonEKSClusterAdminPolicy";

/** Makes names for entries that have none in eksctl. */
function namer(): (wanted: string) => string {
  const counts = new Map<string, number>();
  return function name(wanted): string {
    const base =
      wanted
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "-")
        .slice(0, 30)
        .replace(/^-|-$/g, "") || "entry";
    const count = (counts.get(base) ?? 0) + 1;
    counts.set(base, count);
    return count === 1 ? base : name(`${count}-${base}`);
  };
}

const lastPartOf = (arn: Field): string => arn.text()?.split("/").at(-1) ?? "";

/** For a field whose value is carried inside a larger setting. */
function taken<T>(field: Field, value: T): T {
  field.take();
  return value;
}

function policyOf(field: Field): DataMap {
  const [arn, type, namespaces] = [
    field.get("policyARN"),
    field.get("accessScope", "type"),
    field.get("accessScope", "namespaces"),
  ];
  // A guess here could turn access to one namespace into access to the cluster.
  const scope = textsOf(namespaces).length > 0 ? "namespace" : "cluster";
  if (type.text() !== scope)
    throw type.refusal(`must be ${scope}`, "Write `type: cluster`, or `type: namespace` with its namespaces.");
  type.take();
  const names = taken(namespaces, textsOf(namespaces));
  return { arn: taken(arn, arn.text() ?? ""), ...(names.length > 0 && { namespaces: names }) };
}

function importAccessEntry(field: Field, cluster: Draft, nameFor: (wanted: string) => string): boolean {
  const [arn, type] = [field.get("principalARN"), field.get("type")];
  if (!arn.text()) throw field.refusal("has no principalARN", "Add it.");
  const [groups, username] = [field.get("kubernetesGroups"), field.get("kubernetesUsername")];
  const policies = field.get("accessPolicies").items().map(policyOf);
  const isAdmin = policies.some(
    (policy) => !policy.namespaces && typeof policy.arn === "string" && policy.arn.endsWith(ADMIN_POLICY),
  );
  if (type.text() === "STANDARD") type.take();
  if (isAdmin && policies.length === 1 && textsOf(groups).length === 0 && !username.value) {
    cluster.text("admins", arn, { item: true });
    return true;
  }
  const entry = cluster.within("accessEntries").open(nameFor(lastPartOf(arn)), arn);
  entry.text("principalArn", arn);
  if (!type.fate) entry.text("type", type);
  entry.text("username", username);
  entry.list("kubernetesGroups", groups);
  if (policies.length > 0) entry.set("policies", policies);
  return false;
}

function importMapping(field: Field, cluster: Draft, nameFor: (wanted: string) => string): boolean {
  const [arn, groups] = [field.get("arn"), field.get("groups")];
  const master = groups.items().find((group) => group.text() === "system:masters");
  field.get("noDuplicateARNs").take();
  if (!arn.text()) field.leave("an access entry names one role or user");
  else if (master) {
    master.take();
    cluster.text("admins", arn, { item: true });
    return true;
  } else if (textsOf(groups).some((group) => group.startsWith("system:"))) {
    field.leave("EKS refuses system: groups in an access entry, and adds the entries of managed nodes itself");
  } else {
    const entry = cluster.within("accessEntries").open(nameFor(lastPartOf(arn)), arn);
    entry.text("principalArn", arn);
    entry.text("username", field.get("username"), { optional: true });
    entry.list("kubernetesGroups", groups);
  }
  return false;
}

function importAssociation(field: Field, cluster: Draft, nameFor: (wanted: string) => string): void {
  const [account, role, policies] = [
    field.get("serviceAccountName"),
    field.get("roleARN"),
    field.get("permissionPolicyARNs"),
  ];
  if (!role.text() && textsOf(policies).length === 0)
    return field.leave("an association needs a role or managed policies");
  if (!account.text()) throw field.refusal("has no serviceAccountName", "Add it.");
  const entry = cluster.within("podIdentityAssociations").open(nameFor(account.text() ?? ""), account);
  entry.text("namespace", field.get("namespace"));
  entry.text("serviceAccount", account);
  if (role.text()) entry.text("roleArn", role);
  else entry.list("iamPolicies", policies);
  takeIf(field.get("createServiceAccount"), false);
}

export function importAccess(root: Field, cluster: Draft, moreAdmins: string[]): void {
  const [access, nameFor] = [root.get("accessConfig"), namer()];
  const [entries, mappings] = [access.get("accessEntries").items(), root.get("iamIdentityMappings").items()];
  const principals = new Set(moreAdmins);
  const isFirst = (field: Field, key: string): boolean => {
    const arn = field.get(key).text();
    if (arn && principals.has(arn)) field.leave("its principal already has access, and EKS allows one entry for each");
    else if (arn) principals.add(arn);
    return !field.fate;
  };
  for (const arn of moreAdmins) cluster.set("admins", arn, undefined, { item: true });
  const admins = [
    ...entries.map((entry) => isFirst(entry, "principalARN") && importAccessEntry(entry, cluster, nameFor)),
    ...mappings.map((mapping) => isFirst(mapping, "arn") && importMapping(mapping, cluster, nameFor)),
  ];
  const hasAdmins = moreAdmins.length > 0 || admins.includes(true);
  const creator = access.get("bootstrapClusterCreatorAdminPermissions");
  if (creator.flag() === hasAdmins)
    creator.leave("whoever applies the Terraform is an admin only while `admins` is empty");
  else creator.take();
  if (hasAdmins) cluster.note("Whoever creates the cluster gets no access to it unless they are under `admins`.");
  const mode = access.get("authenticationMode");
  if (mode.text() === "API_AND_CONFIG_MAP") mode.take();
  else if (mode.value) mode.leave("the cluster accepts both access entries and aws-auth");

  takeIf(root.get("iam", "withOIDC"), true);
  const accountName = namer();
  for (const field of root.get("iam", "podIdentityAssociations").items())
    importAssociation(field, cluster, accountName);
}
