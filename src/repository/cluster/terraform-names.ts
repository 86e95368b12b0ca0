// The names of the IAM roles that a cluster's Terraform creates, and its tags.
import type { DescribedRole, DescribedTags } from "../../model/cluster/foundation";
import { isBefore } from "../../base/versions";
import { clusterNameOf, knownEntries, textOf, type ClusterTerraform, type Instance } from "../terraform";
import { listWrittenGroups, type GroupInput } from "./terraform-groups";
import { listKarpenterModules, listResources, openModule, readSwitch, readText } from "./terraform-module";
import type { Inputs } from "./terraform-module";

interface RoleNaming {
  /** What its inputs' names start with. */
  stem: "iam_role" | "node_iam_role";
  /** The module's name for it. */
  preset: string | undefined;
  followsCluster: boolean;
  /** The input that turns it off, if that is not named after the stem. */
  switchName?: string;
}

function readRole(inputs: Inputs, { stem, preset, followsCluster, switchName }: RoleNaming): DescribedRole[] {
  const own = inputs.get(`${stem}_name`);
  const name = own === undefined || own === "" ? preset : textOf(own);
  const isPrefix = readSwitch(inputs, `${stem}_use_name_prefix`, true);
  if (name === undefined || isPrefix === undefined || !readSwitch(inputs, switchName ?? `create_${stem}`, true))
    return [];
  const separator = textOf(inputs.get("prefix_separator") ?? "-") ?? "";
  return [
    {
      value: isPrefix ? name + separator : name,
      at: inputs.at(own === undefined ? "name" : `${stem}_name`),
      isPrefix,
      followsCluster: followsCluster && own === undefined,
      remedy: isPrefix ? `set \`${stem}_use_name_prefix = false\`` : undefined,
    },
  ];
}

const GROUP_ROLES: [input: GroupInput, ending: string, switchName: string][] = [
  ["eks_managed_node_groups", "-eks-node-group", "create_iam_role"],
  ["self_managed_node_groups", "-node-group", "create_iam_instance_profile"],
  ["fargate_profiles", "", "create_iam_role"],
];

function readResourceRole(role: Instance): DescribedRole[] {
  const isPrefix = role.get("name") === undefined;
  const name = readText(role, isPrefix ? "name_prefix" : "name");
  // With another provider it may be in another account.
  const isHere = role.certain && !role.caller && !role.argumentNames.includes("provider");
  return name && isHere ? [{ ...name, isPrefix, followsCluster: false }] : [];
}

export function readRoles(terraform: ClusterTerraform): DescribedRole[] {
  const eks = openModule(terraform.eks);
  const cluster = clusterNameOf(terraform.eks);
  const nameAfter = (start: string, end: string): Omit<RoleNaming, "stem"> => ({
    preset: cluster && start + cluster + end,
    followsCluster: true,
  });
  const ofGroups = GROUP_ROLES.flatMap(([input, ending, switchName]) =>
    listWrittenGroups(terraform, input)
      .filter(({ call }) => call.type === "module")
      .flatMap((group) => {
        const preset = group.name && group.name + ending;
        return readRole(group, { stem: "iam_role", preset, followsCluster: false, switchName });
      }),
  );
  const ofKarpenter = listKarpenterModules(terraform).flatMap((module) =>
    isBefore(module.version, "20")
      ? readRole(module, { stem: "iam_role", ...nameAfter("Karpenter-", "") })
      : [
          ...readRole(module, { stem: "iam_role", preset: "KarpenterController", followsCluster: false }),
          ...readRole(module, { stem: "node_iam_role", ...nameAfter("Karpenter-", "") }),
        ],
  );
  const hasAutoRole = eks.get("compute_config", "enabled") === true;
  return [
    ...readRole(eks, { stem: "iam_role", ...nameAfter("", "-cluster") }),
    ...(hasAutoRole ? readRole(eks, { stem: "node_iam_role", ...nameAfter("", "-eks-auto") }) : []),
    ...ofKarpenter,
    ...ofGroups,
    ...listResources(terraform, "aws_iam_role").flatMap(readResourceRole),
  ];
}

export function readTags(terraform: ClusterTerraform, subject: string): DescribedTags[] {
  const eks = openModule(terraform.eks);
  const listKeys = (inputs: Inputs): string[] => knownEntries(inputs.get("tags")).map(([key]) => key);
  const describe = (inputs: Inputs, about: string, holder: DescribedTags["holder"]): DescribedTags => ({
    subject: about,
    holder,
    keys: listKeys(inputs).map((key) => ({ value: key, at: inputs.at("tags", key) })),
    count: { value: new Set([...listKeys(eks), ...listKeys(inputs)]).size, at: inputs.at("tags") },
  });
  return [
    describe(eks, subject, "cluster"),
    ...listWrittenGroups(terraform).map((group) => describe(group, `node group "${group.key}"`, "nodes")),
  ];
}
