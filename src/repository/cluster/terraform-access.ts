// A cluster's access entries and the ARNs that it is given, read from its Terraform.
import type { KeyPath } from "../../base/data";
import type { Sourced } from "../../base/located";
import { isBefore } from "../../base/versions";
import type { ArnUse, DescribedAccessEntry } from "../../model/cluster/foundation";
import { isUnknown, textOf, type ClusterTerraform } from "../terraform";
import { listWrittenGroups } from "./terraform-groups";
import { belongsTo, listKarpenterModules, listKnownItems, listResources, openModule } from "./terraform-module";
import { readSwitch, readText, readTexts, type Inputs } from "./terraform-module";

/** The inputs inside one of a block's inputs. */
export function narrowInputs({ get, at }: Inputs, name: string, ...base: KeyPath): Inputs {
  return { get: (...path) => get(name, ...base, ...path), at: (...path) => at(name, ...base, ...path) };
}

/** A principal's ARN, or the reference that gives it. Any other formula may stand for two values. */
export function readPrincipal(inputs: Inputs, name: string): Sourced<string> | undefined {
  const value = inputs.get(name);
  const isReference = isUnknown(value) && /^(module|data|aws_\w+)\.[\w.[\]-]+$/.test(value.formula);
  return isReference ? { value: value.formula, at: inputs.at(name) } : readText(inputs, name);
}

/** The entries that are written out, in the module's call or as resources. */
export function listWrittenEntries(terraform: ClusterTerraform): { name: string; inputs: Inputs }[] {
  const eks = openModule(terraform.eks);
  const resources = listResources(terraform, "aws_eks_access_entry").filter((one) => belongsTo(terraform, one));
  return [
    ...listKnownItems(eks.get("access_entries")).map(([key]) => ({
      name: String(key),
      inputs: narrowInputs(eks, "access_entries", key),
    })),
    ...resources.map((inputs) => ({ name: inputs.name, inputs })),
  ];
}

const listPolicies = (entry: Inputs): Sourced<string>[] =>
  listKnownItems(entry.get("policy_associations")).flatMap(
    ([key]) => readText(entry, "policy_associations", key, "policy_arn") ?? [],
  );

function readEntry(name: string, entry: Inputs): DescribedAccessEntry {
  return {
    subject: `access entry "${name}"`,
    principal: readPrincipal(entry, "principal_arn"),
    type: { value: textOf(entry.get("type") ?? "STANDARD"), at: entry.at("type") },
    username: entry.get("user_name") === "" ? undefined : readText(entry, "user_name"),
    groups: readTexts(entry, "kubernetes_groups"),
    policies: { value: listPolicies(entry).map(({ value }) => value), at: entry.at("policy_associations") },
  };
}

/** Karpenter's module and self-managed groups make an entry for a node role that they are handed. */
export function listNodeEntries(terraform: ClusterTerraform): Sourced<string>[] {
  const makers = [
    ...listKarpenterModules(terraform).map((inputs) => ({
      inputs,
      own: "create_node_iam_role",
      arn: "node_iam_role_arn",
    })),
    ...listWrittenGroups(terraform, "self_managed_node_groups").map((inputs) => ({
      inputs,
      own: "create_iam_instance_profile",
      arn: "iam_role_arn",
    })),
  ];
  return makers.flatMap(({ inputs, own, arn }) => {
    if (isBefore(inputs.version, "20") || !readSwitch(inputs, "create_access_entry", true)) return [];
    if (readSwitch(inputs, own, true) === false) return readPrincipal(inputs, arn) ?? [];
    return arn === "node_iam_role_arn" ? { value: `${inputs.call.address}.${arn}`, at: inputs.at() } : [];
  });
}

export function readAccessEntries(terraform: ClusterTerraform): DescribedAccessEntry[] {
  const ofNodes = listNodeEntries(terraform).map((principal) => ({
    subject: "the nodes' access entry",
    principal,
    type: { value: "EC2_LINUX", at: principal.at },
    username: undefined,
    groups: [],
    policies: { value: [], at: principal.at },
  }));
  return [...ofNodes, ...listWrittenEntries(terraform).map(({ name, inputs }) => readEntry(name, inputs))];
}

export function readArns(terraform: ClusterTerraform): ArnUse[] {
  const eks = openModule(terraform.eks);
  const entries = listWrittenEntries(terraform).map(({ inputs }) => inputs);
  const associations = listResources(terraform, "aws_eks_access_policy_association").filter((one) =>
    belongsTo(terraform, one),
  );
  const holders = [eks, ...listWrittenGroups(terraform), ...listKarpenterModules(terraform)];
  const addons = listKnownItems(eks.get("addons")).map(([key]) => narrowInputs(eks, "addons", key));
  const found: Record<ArnUse["use"], (Sourced<string> | undefined)[]> = {
    principal: entries.map((entry) => readText(entry, "principal_arn")),
    "access-policy": [...entries.flatMap(listPolicies), ...associations.map((one) => readText(one, "policy_arn"))],
    key: eks.get("create_kms_key") === false ? [readText(eks, "encryption_config", "provider_key_arn")] : [],
    other: [
      ...holders.flatMap((one) => [
        ...readTexts(one, "iam_role_additional_policies"),
        ...readTexts(one, "node_iam_role_additional_policies"),
      ]),
      ...addons.map((addon) => readText(addon, "service_account_role_arn")),
    ],
  };
  return (Object.keys(found) as ArnUse["use"][]).flatMap((use) =>
    found[use].flatMap((arn) => (arn?.value.startsWith("arn:") ? { ...arn, use } : [])),
  );
}
