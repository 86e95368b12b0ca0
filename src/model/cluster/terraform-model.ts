// The parts of a resolved cluster that its Terraform is written from.
import type { DataMap } from "../../base/data";
import type { AccessEntrySettings } from "../config/schema";

export type Vpc =
  | {
      kind: "new";
      cidr: string;
      natGateway: "single" | "per-zone";
      subnets: { private: string[]; public: string[]; intra: string[] };
    }
  | { kind: "existing"; id: string; private: Record<string, string>; public: Record<string, string> };

export interface Addon {
  name: string;
  /** A pinned version, `latest` or `default`. */
  version: string;
  beforeCompute: boolean;
  configuration: DataMap;
  identity: AddonIdentity | undefined;
}

export interface AddonIdentity {
  kind: "irsa" | "pod-identity";
  /** Undefined for an add-on that we do not know, which has `roleArn`. */
  serviceAccount: string | undefined;
  /** An AWS managed policy: the part of its ARN after `policy/`. */
  policy: string | undefined;
  /** The role that we create, unless `roleArn` names the user's. */
  roleName: string;
  roleArn: string | undefined;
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

export interface PodIdentityAssociation {
  name: string;
  namespace: string;
  serviceAccount: string;
  /** The role that we create, unless `roleArn` names the user's. */
  roleName: string;
  roleArn: string | undefined;
  iamPolicies: string[];
}

export interface Terraform {
  modules: { eks: string; vpc: string };
  backend: { bucket: string; key: string; region: string } | undefined;
  vpc: Vpc;
  roleName: string;
  admins: string[];
  accessEntries: (AccessEntrySettings & { name: string })[];
  endpoint: { public: boolean; private: boolean; publicCidrs: string[] | undefined };
  serviceCidr: string | undefined;
  logging: { types: string[]; retentionDays: number };
  kmsKeyArn: string | undefined;
  podIdentityAssociations: PodIdentityAssociation[];
  nodeIamPolicies: string[];
  addons: Addon[];
  /** `vpc-cni` has no role of its own, so every node role carries the CNI policy. */
  cniOnNodeRoles: boolean;
}
