// The parts of a resolved cluster that its Terraform is written from.
import type { DataMap, KeyPath } from "../../base/data";
import type { AccessEntrySettings } from "../config/schema";

export interface NodeOnlySubnet {
  zone: string;
  cidr: string;
  /** The range of the public subnet for the zone's own NAT gateway. Without one, the zone shares the first zone's. */
  natCidr: string | undefined;
}

export type Vpc =
  | {
      kind: "new";
      cidr: string;
      natGateway: "single" | "per-zone";
      subnets: { private: string[]; public: string[]; intra: string[] };
      nodeOnly: NodeOnlySubnet[];
    }
  | {
      kind: "existing";
      id: string;
      private: Record<string, string>;
      public: Record<string, string>;
      nodeOnly: Record<string, string>;
    };

export interface Addon {
  name: string;
  /** A pinned version, `latest` or `default`. */
  version: string;
  beforeCompute: boolean;
  configuration: DataMap;
  identity: RoleRequest | undefined;
}

/** A service account's need for an IAM role. Add-ons, apps and `podIdentityAssociations` all ask in this way. */
export interface RoleRequest {
  /** This is the name of the add-on, app or association that asks. */
  requester: string;
  /** This is the config's entry to rename when the role's name is refused. A name that we chose has none. */
  entry: KeyPath | undefined;
  /** This names its Terraform resources, so a change would replace them. */
  label: string;
  kind: "irsa" | "pod-identity";
  /** This tells which Terraform gives the role to the account. Karpenter's module also creates the role. */
  boundBy: "addon" | "association" | "karpenter-module";
  namespace: string;
  /** It is undefined for an add-on that we do not know, which has `roleArn`. */
  serviceAccount: string | undefined;
  /** We create a role of this name, unless `roleArn` names the user's. */
  roleName: string;
  roleArn: string | undefined;
  /** These are ARNs of managed policies. */
  policies: string[];
  /** These make up its inline policy, and are spelt as in IAM's JSON. */
  statements: DataMap[];
}

/** Every name that Terraform and Karpenter's manifests must agree on. */
export interface KarpenterNames {
  namespace: string;
  serviceAccount: string;
  controllerRole: string;
  nodeRole: string;
  interruptionQueue: string | undefined;
  serviceAccountRole: string | undefined;
}

export interface CiRole {
  name: string;
  arn: string;
  /** These make up its inline policy, and are spelt as in IAM's JSON. */
  statements: DataMap[];
}

export interface TerraformCi {
  account: string;
  plan: CiRole;
  /** Only a job in this GitHub environment can assume it. */
  apply: (CiRole & { environment: string }) | undefined;
}

export interface Terraform {
  ci: TerraformCi | undefined;
  modules: { eks: string; vpc: string };
  backend: { bucket: string; key: string; region: string } | undefined;
  vpc: Vpc;
  roleName: string;
  admins: string[];
  accessEntries: (AccessEntrySettings & { name: string })[];
  endpoint: { public: boolean; private: boolean; publicCidrs: string[] | undefined; privateCidrs: string[] };
  serviceCidr: string | undefined;
  logging: { types: string[]; retentionDays: number };
  kmsKeyArn: string | undefined;
  roles: RoleRequest[];
  nodeIamPolicies: string[];
  addons: Addon[];
  /** `vpc-cni` has no role of its own, so every node role carries the CNI policy. */
  cniOnNodeRoles: boolean;
}
