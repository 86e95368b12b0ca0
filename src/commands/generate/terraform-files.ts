// A cluster's root module.
import { posix } from "node:path";
import { taintId } from "../../model/cluster/labels";
import type { Cluster, NodeGroup, NodeSet } from "../../model/cluster/model";
import { nameZoneDiscovery } from "../../model/cluster/node-pools";
import { TAINT_EFFECTS } from "../../model/config/fields";
import { DISCOVERY_TAG } from "../../model/facts/labels";
import { partitionOf } from "../../model/facts/regions";
import { kubernetesFolderOf, terraformFolderOf } from "../../model/layout/paths";
import { fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { referToRole, viewIam } from "./iam-view";
import { hclKey } from "./text/hcl-text";
import { bootstrapScript } from "./node-user-data";
import type { Addon, Terraform } from "../../model/cluster/terraform-model";
import type { BlueprintViews } from "./views";
import type { AddonView, EfaSetView, KarpenterView, NodeGroupView, NodeOnlyZonesView } from "./views/terraform";

/** Policies are keyed by themselves, so that adding or reordering one moves no other's address. */
const keyByArn = (arns: string[]): Record<string, string> => Object.fromEntries(arns.map((arn) => [arn, arn]));

const labelNodeSet = ({ kind, name }: NodeSet): string => `${kind === "nodeGroup" ? "group" : "pool"}_${name}`;

export const labelZone = (zone: string): string => `zone_${zone}`;

/** The group's type is newer than our table, so AWS is asked for its network cards. */
const asksForCards = (group: NodeGroup): boolean =>
  group.efa && !group.launchTemplate && group.networkInterfaces.length === 0;

function viewNodeGroup(group: NodeGroup, cluster: Cluster, terraform: Terraform): NodeGroupView {
  const ownTags = Object.entries(group.tags).filter(([key, value]) => cluster.tags[key] !== value);
  return {
    ...group,
    key: hclKey(group.name),
    label: labelNodeSet(group),
    bottlerocket: group.amiFamily === "bottlerocket",
    launchTemplateName: `${cluster.name}-${group.name}`,
    capacityType: group.capacityType.toUpperCase().replace("-", "_"),
    inEveryZone: group.zones.join() === cluster.zones.join(),
    subnets: group.zones.map(
      (zone) => `local.${cluster.zones.includes(zone) ? "private" : "node_only"}_subnets["${zone}"]`,
    ),
    asksForCards: asksForCards(group),
    taints: Object.fromEntries(
      group.taints.map((taint) => [taintId(taint), { ...taint, effect: TAINT_EFFECTS[taint.effect] }]),
    ),
    tags: Object.fromEntries(ownTags),
    policies: keyByArn([...terraform.nodeIamPolicies, ...group.iamPolicies]),
    script: bootstrapScript(group)?.split("\n"),
    update: group.update && {
      max_unavailable: group.update.maxUnavailable,
      max_unavailable_percentage: group.update.maxUnavailablePercentage,
      update_strategy: group.update.strategy?.toUpperCase(),
    },
  };
}

function viewAddon({ identity, version, ...addon }: Addon): AddonView {
  return {
    ...addon,
    key: hclKey(addon.name),
    pinnedVersion: version.startsWith("v") ? version : undefined,
    mostRecent: version === "latest",
    role: identity && {
      arn: referToRole(identity),
      podIdentityAccount: identity.kind === "pod-identity" ? identity.serviceAccount : undefined,
    },
  };
}

function viewEfaSet(set: NodeSet): EfaSetView[] {
  const [zone] = set.zones;
  if (!set.efa || zone === undefined) return [];
  const isGroup = set.kind === "nodeGroup";
  return [
    {
      name: set.name,
      instanceTypes: set.instanceTypes,
      label: labelNodeSet(set),
      noun: isGroup ? "node group" : "node pool",
      zone,
      askedType: isGroup && asksForCards(set) ? set.instanceTypes[0] : undefined,
      securityGroup: isGroup ? undefined : set.efaSecurityGroup,
      placementGroup: set.placementGroup?.owned ? set.placementGroup.name : undefined,
      // With an address of its own, a new zone's group can be created while the old one still holds nodes.
      placementLabel: labelNodeSet(set) + (set.placementGroup?.name.endsWith(`_${zone}`) ? `_${zone}` : ""),
    },
  ];
}

function viewKarpenter({ key, karpenter, nodePools }: Cluster, terraform: Terraform): KarpenterView | undefined {
  if (!karpenter?.interruptionQueue) return undefined;
  const { modules, cniOnNodeRoles, nodeIamPolicies } = terraform;
  return {
    modules,
    cniOnNodeRoles,
    kubernetesFolder: kubernetesFolderOf(key),
    spot: nodePools.some(({ spot }) => spot),
    karpenter: { ...karpenter, interruptionQueue: karpenter.interruptionQueue },
    nodePolicies: nodeIamPolicies.length > 0 ? keyByArn(nodeIamPolicies) : undefined,
  };
}

function viewLaunchTemplates(groups: NodeGroup[]): BlueprintViews["terraform/launch-templates.tf"] | undefined {
  const used = groups.flatMap((group) =>
    group.launchTemplate ? { ...group.launchTemplate, label: labelNodeSet(group) } : [],
  );
  const efa = groups.some((group) => group.efa && group.launchTemplate);
  return used.length > 0 ? { efa, lookups: used.filter(({ version }) => !version) } : undefined;
}

function viewNodeOnlyZones(
  name: string,
  { vpc }: Terraform,
  discoveryTag: string | undefined,
): NodeOnlyZonesView | undefined {
  const created = (vpc.kind === "new" ? vpc.nodeOnly : []).map((subnet) => ({
    ...subnet,
    label: labelZone(subnet.zone),
    discoveryValue: nameZoneDiscovery(name, subnet.zone),
  }));
  // The ids are read from the associations, so that a group starts no node before its subnet has routes.
  const subnets =
    vpc.kind === "new"
      ? created.map(({ zone, label }) => ({ zone, id: `aws_route_table_association.${label}.subnet_id` }))
      : Object.entries(vpc.nodeOnly).map(([zone, id]) => ({ zone, id: `"${id}"` }));
  return subnets.length > 0 ? { name, discoveryTag, subnets, created } : undefined;
}

function viewAccessEntries({ admins, accessEntries }: Terraform, partition: string): Record<string, object> {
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

export function renderTerraform(cluster: Cluster): GeneratedFile[] {
  const { terraform, name, region, zones, kubernetesVersion, nodeGroups, nodePools, karpenter } = cluster;
  if (!terraform) return [];
  // A file without a view is one that this cluster does not need.
  const render = <Name extends keyof BlueprintViews & `terraform/${string}`>(
    blueprint: Name,
    view: BlueprintViews[Name] | undefined,
  ): GeneratedFile[] =>
    view ? [fileFrom(`${terraformFolderOf(cluster.key)}/${posix.basename(blueprint)}`, blueprint, view)] : [];
  const efaSets = [...nodeGroups, ...nodePools].flatMap(viewEfaSet);
  const discoveryTag = karpenter && DISCOVERY_TAG;
  const nodeOnly = viewNodeOnlyZones(name, terraform, discoveryTag);
  const ownRouteTables = (nodeOnly?.created ?? []).flatMap(({ label, natCidr }) =>
    natCidr ? `aws_route_table.${label}.id` : [],
  );
  return [
    ...render("terraform/efa.tf", efaSets.length > 0 ? { efaSets } : undefined),
    ...render("terraform/eks.tf", {
      ...terraform,
      name,
      kubernetesVersion,
      discoveryTag,
      accessEntries: viewAccessEntries(terraform, partitionOf(region)),
      addons: terraform.addons.map(viewAddon),
      nodeGroups: nodeGroups.map((group) => viewNodeGroup(group, cluster, terraform)),
    }),
    ...render("terraform/iam.tf", viewIam(terraform.roles)),
    ...render("terraform/karpenter.tf", viewKarpenter(cluster, terraform)),
    ...render("terraform/launch-templates.tf", viewLaunchTemplates(nodeGroups)),
    ...render("terraform/node-only-zones.tf", nodeOnly),
    ...render("terraform/outputs.tf", { region, karpenter: karpenter !== undefined }),
    ...render("terraform/providers.tf", cluster),
    ...render("terraform/versions.tf", terraform),
    ...render("terraform/vpc.tf", { ...terraform, name, region, zones, discoveryTag, ownRouteTables }),
  ];
}
