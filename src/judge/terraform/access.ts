// Access entries that clash with those that others make, and principals that get none.
import { textAt } from "../../base/data";
import { isBefore } from "../../base/versions";
import {
  listNodeEntries,
  listWrittenEntries,
  narrowInputs,
  readPrincipal,
} from "../../repository/cluster/terraform-access";
import { isWhole, listKarpenterModules, listKnownItems, readSwitch } from "../../repository/cluster/terraform-module";
import type { Inputs } from "../../repository/cluster/terraform-module";
import { formulaOf, isUnknown, textOf } from "../../repository/terraform";
import { bindRule, type Verdict } from "../cluster/verdict";
import type { Site } from "./site";

const say = bindRule("cluster-access");

function* judgeScopes(entry: Inputs): Generator<Verdict> {
  for (const [key] of listKnownItems(entry.get("policy_associations"))) {
    const scope = narrowInputs(entry, "policy_associations", key, "access_scope");
    const namespaces = scope.get("namespaces") ?? [];
    if (!Array.isArray(namespaces)) continue;
    if (scope.get("type") === "namespace" && namespaces.length === 0) {
      yield say("failure", scope.at("type"), "a scope of the type namespace needs namespaces", "List them.");
    } else if (scope.get("type") === "cluster" && namespaces.length > 0) {
      yield say(
        "failure",
        scope.at("namespaces"),
        "a scope of the type cluster takes no namespaces",
        'Set `type = "namespace"`.',
      );
    }
  }
}

function* judgeClashes({ terraform, eks, groups }: Site): Generator<Verdict> {
  const written = listWrittenEntries(terraform).flatMap(({ inputs }) => readPrincipal(inputs, "principal_arn") ?? []);
  const ofGroups = groups.flatMap(
    (group) => (group.get("create_iam_role") === false && readPrincipal(group, "iam_role_arn")?.value) || [],
  );
  for (const { value, at } of [...written, ...listNodeEntries(terraform)]) {
    if (/\.eks_managed_node_groups\b.*\.iam_role_arn$/.test(value) || ofGroups.includes(value)) {
      const message = "EKS makes the access entry for a managed group's role itself, and allows only one";
      yield say("gap", at, message, "Remove this entry. In Karpenter's module, set `create_access_entry = false`.");
    } else if (
      /^data\.aws_(caller_identity|iam_session_context)\..*arn$/.test(value) &&
      readSwitch(eks, "enable_cluster_creator_admin_permissions", false)
    ) {
      const message = "whoever applies already gets an access entry, from enable_cluster_creator_admin_permissions";
      yield say("gap", at, message, "EKS allows one. Remove either.");
    }
  }
}

/** Entries and the aws-auth ConfigMap may be made anywhere, so any trace of either is enough. */
function mayAdmitElsewhere({ terraform, eks, objects }: Site): boolean {
  return (
    isUnknown(eks.get("access_entries")) ||
    terraform.root.problems.length > 0 ||
    terraform.root.instances.some(({ type, source, name }) =>
      /aws_eks_access_entry|aws.auth|teams/.test(`${type} ${source} ${name}`),
    ) ||
    objects.some(({ value }) => value.kind === "ConfigMap" && textAt(value, "metadata", "name") === "aws-auth")
  );
}

function* judgeAdmission(site: Site): Generator<Verdict> {
  const { terraform, eks } = site;
  if (isBefore(eks.version, "20") || !isWhole(eks) || mayAdmitElsewhere(site)) return;
  const entries = listWrittenEntries(terraform).map(({ inputs }) => inputs);
  if (entries.length === 0 && readSwitch(eks, "enable_cluster_creator_admin_permissions", false) === false) {
    const fix = "Add an admin to `access_entries`, or set `enable_cluster_creator_admin_permissions = true`.";
    yield say(
      "doubt",
      eks.at(),
      "nobody may use this cluster: the module gives its creator no access, and there is no access entry",
      fix,
    );
  }
  for (const module of listKarpenterModules(terraform)) {
    if (!readSwitch(module, "create_node_iam_role", true) || readSwitch(module, "create_access_entry", true) !== false)
      continue;
    const isForNodes = (entry: Inputs): boolean => textOf(entry.get("type") ?? "STANDARD") !== "STANDARD";
    if (entries.some(isForNodes) || formulaOf(eks.get("access_entries") ?? "").includes("system:nodes")) continue;
    const message = "the role of Karpenter's nodes has no access entry for nodes, so they never join the cluster";
    yield say("gap", module.at("create_access_entry"), message, "Set this to true.");
  }
}

export function* judgeAccess(site: Site): Generator<Verdict> {
  for (const { inputs } of listWrittenEntries(site.terraform)) yield* judgeScopes(inputs);
  yield* judgeClashes(site);
  yield* judgeAdmission(site);
}
