// The views of the files of a root module. A `label` names Terraform resources, and a `key` is written as HCL already.
import type { DataMap } from "../../../base/data";
import type { Cluster, NodeGroup, NodeSet } from "../../../model/cluster/model";
import type { Addon, NodeOnlySubnet, RoleRequest, Terraform } from "../../../model/cluster/terraform-model";

export interface NodeGroupView extends Omit<NodeGroup, "capacityType" | "taints" | "update"> {
  key: string;
  label: string;
  launchTemplateName: string;
  capacityType: string;
  bottlerocket: boolean;
  inEveryZone: boolean;
  /** These are HCL expressions. */
  subnets: string[];
  asksForCards: boolean;
  taints: Record<string, { key: string; value?: string; effect: string }>;
  policies: Record<string, string>;
  script: string[] | undefined;
  update: { max_unavailable?: number; max_unavailable_percentage?: number; update_strategy?: string } | undefined;
}

export interface AddonView extends Omit<Addon, "identity" | "version"> {
  key: string;
  pinnedVersion: string | undefined;
  mostRecent: boolean;
  /** `arn` is an HCL expression. */
  role: { arn: string; podIdentityAccount: string | undefined } | undefined;
}

export interface EksView
  extends Pick<Cluster, "name" | "kubernetesVersion">, Omit<Terraform, "addons" | "accessEntries"> {
  /** Karpenter finds the nodes' security group by this tag. */
  discoveryTag: string | undefined;
  accessEntries: Record<string, object>;
  addons: AddonView[];
  nodeGroups: NodeGroupView[];
}

export interface EfaSetView extends Pick<NodeSet, "name" | "instanceTypes"> {
  label: string;
  noun: string;
  zone: string;
  /** AWS is asked for the network cards of this instance type. */
  askedType: string | undefined;
  securityGroup: string | undefined;
  placementGroup: string | undefined;
  placementLabel: string;
}

export interface RoleView extends Pick<RoleRequest, "label" | "roleName" | "namespace"> {
  serviceAccount: string;
  created: boolean;
  /** This is an HCL expression. */
  arn: string;
  irsa: boolean;
  /** An add-on's one attachment has no `for_each`, and giving it one would replace it. */
  onlyPolicy: string | undefined;
  policies: string[] | undefined;
  inlinePolicy: DataMap | undefined;
  associated: boolean;
}

export interface IamView {
  trustsPodIdentity: boolean;
  roles: RoleView[];
}

export interface CiRoleView {
  id: "plan" | "apply";
  label: string;
  name: string;
  arn: string;
  purpose: string;
  sessionSeconds: number;
  trust: DataMap;
  policy: DataMap;
}

export interface KarpenterView extends Pick<Terraform, "modules" | "cniOnNodeRoles"> {
  kubernetesFolder: string;
  spot: boolean;
  karpenter: Record<"namespace" | "serviceAccount" | "controllerRole" | "nodeRole" | "interruptionQueue", string>;
  nodePolicies: Record<string, string> | undefined;
}

export type VersionsView = Pick<Terraform, "backend">;

export interface VpcView
  extends Pick<Cluster, "name" | "region" | "zones">, Pick<Terraform, "vpc" | "modules" | "endpoint"> {
  /** These are HCL expressions, for the node-only zones that have a NAT gateway. */
  ownRouteTables: string[];
  /** Karpenter finds the private subnets by this tag. */
  discoveryTag: string | undefined;
}

export interface NodeOnlyZonesView extends Pick<VpcView, "name" | "discoveryTag"> {
  /** `id` is an HCL expression. */
  subnets: { zone: string; id: string }[];
  created: (NodeOnlySubnet & { label: string; discoveryValue: string })[];
}
