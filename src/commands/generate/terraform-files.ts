// A cluster's root module.
import { taintId } from "../../model/cluster/labels";
import type { Cluster, NodeGroup, NodeSet } from "../../model/cluster/model";
import { TAINT_EFFECTS } from "../../model/config/fields";
import { DISCOVERY_TAG } from "../../model/facts/labels";
import { partitionOf } from "../../model/facts/regions";
import { blueprintsIn, fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { hclKey } from "./text/hcl-text";
import { bootstrapScript } from "./node-user-data";
import type { Addon, Terraform } from "../../model/cluster/terraform-model";

/** Keyed by themselves, so that adding or reordering one moves no other's address. */
const byArn = (arns: string[]): Record<string, string> => Object.fromEntries(arns.map((arn) => [arn, arn]));

const labelOf = ({ kind, name }: NodeSet): string => `${kind === "nodeGroup" ? "group" : "pool"}_${name}`;

function groupView(group: NodeGroup, cluster: Cluster, terraform: Terraform): object {
  const ownTags = Object.entries(group.tags).filter(([key, value]) => cluster.tags[key] !== value);
  return {
    ...group,
    label: labelOf(group),
    launchTemplateName: `${cluster.name}-${group.name}`,
    capacityType: group.capacityType.toUpperCase().replace("-", "_"),
    inEveryZone: group.zones.length === cluster.zones.length,
    // The type is newer than our table, so AWS is asked for its network cards.
    asksForCards: group.efa && !group.launchTemplate && group.networkInterfaces.length === 0,
    taints: Object.fromEntries(
      group.taints.map((taint) => [taintId(taint), { ...taint, effect: TAINT_EFFECTS[taint.effect] }]),
    ),
    tags: Object.fromEntries(ownTags),
    policies: byArn([...terraform.nodeIamPolicies, ...group.iamPolicies]),
    script: bootstrapScript(group)?.split("\n"),
    update: group.update && {
      max_unavailable: group.update.maxUnavailable,
      max_unavailable_percentage: group.update.maxUnavailablePercentage,
    },
  };
}

function addonView(addon: Addon): Addon & { label: string; ownsRole: boolean } {
  return {
    ...addon,
    label: addon.name.replaceAll("-", "_"),
    ownsRole: addon.identity !== undefined && !addon.identity.roleArn,
  };
}

function accessEntriesOf({ admins, accessEntries }: Terraform, partition: string): object {
  const admin = { arn: `arn:${partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy` };
  const entries = [
    ...admins.map((arn): Terraform["accessEntries"][number] => ({ name: arn, principalArn: arn, policies: [admin] })),
    ...accessEntries,
  ];
  return Object.fromEntries(
    entries.map(({ name, principalArn, type, username, kubernetesGroups, policies }) => {
      const associations = policies?.map(
        ({ arn, namespaces }) =>
          [
            arn.slice(arn.lastIndexOf("/") + 1),
            {
              policy_arn: arn,
              access_scope: namespaces?.length ? { type: "namespace", namespaces } : { type: "cluster" },
            },
          ] as const,
      );
      const entry = {
        principal_arn: principalArn,
        type,
        user_name: username,
        kubernetes_groups: kubernetesGroups,
        policy_associations: associations && Object.fromEntries(associations),
      };
      return [name, entry];
    }),
  );
}

export function terraformFiles(cluster: Cluster): GeneratedFile[] {
  const { terraform, nodeGroups, nodePools, karpenter } = cluster;
  if (!terraform) return [];
  const partition = partitionOf(cluster.region);
  const addons = terraform.addons.map(addonView);
  const efaSets = [...nodeGroups, ...nodePools]
    .filter(({ efa }) => efa)
    .map((set) => ({ ...set, label: labelOf(set) }));
  const view = {
    ...cluster,
    ...terraform,
    partition,
    keyOf: hclKey,
    addons,
    efaSets,
    discoveryTag: DISCOVERY_TAG,
    nodeGroups: nodeGroups.map((group) => groupView(group, cluster, terraform)),
    accessEntries: accessEntriesOf(terraform, partition),
    nodePolicies: byArn(terraform.nodeIamPolicies),
    spot: nodePools.some(({ spot }) => spot),
  };
  const needed: Record<string, boolean> = {
    "karpenter.tf": karpenter !== undefined,
    "efa.tf": efaSets.length > 0,
    "iam.tf": addons.some(({ ownsRole }) => ownsRole) || terraform.podIdentityAssociations.length > 0,
    "launch-templates.tf": nodeGroups.some(({ launchTemplate }) => launchTemplate),
  };
  return blueprintsIn("terraform").flatMap((blueprint) => {
    const name = blueprint.slice("terraform/".length);
    return needed[name] === false ? [] : fileFrom(`terraform/${cluster.key}/${name}`, blueprint, view);
  });
}
