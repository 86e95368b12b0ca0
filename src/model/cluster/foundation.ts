// What a cluster stands on in AWS, as the config and the Terraform both give it. A value that a source does not tell
// is undefined, and an item that it does not tell is left out of its list.
import type { Position, Sourced } from "../../base/located";
import type { Truth } from "./truth";

/** A zone that is named somewhere. */
export interface ZoneUse extends Sourced<string> {
  /** For a zone of nodes, those in which they have a subnet. */
  subnets?: { zones: string[]; selectedBy?: string; leavesOthers: boolean } | undefined;
}

export interface DescribedEndpoint {
  public: Truth;
  private: Truth;
  /** Undefined when anyone is let in, too. */
  publicCidrs: Sourced<Sourced<string>[]> | undefined;
  at: (key?: "private") => Position;
}

export interface DescribedNetwork {
  /** One for each of its subnets. */
  controlPlaneZones: Sourced<Sourced<string>[]> | undefined;
  /** The first range of a VPC that is created with the cluster. */
  vpcCidr: Sourced<string> | undefined;
  /** All of that VPC's ranges. */
  vpcCidrs: string[] | undefined;
  subnetCidrs: Sourced<string>[];
  serviceCidr: Sourced<string> | undefined;
  /** The ranges that security group rules let in. */
  admittedCidrs: Sourced<string>[];
  endpoint: DescribedEndpoint;
}

export interface DescribedAccessEntry {
  /** For messages: `access entry "ci"`. */
  subject: string;
  /** Its ARN, or how Terraform works that out. */
  principal: Sourced<string> | undefined;
  type: Sourced<string | undefined>;
  username: Sourced<string> | undefined;
  groups: Sourced<string>[];
  /** Their ARNs. */
  policies: Sourced<string[]>;
}

export interface ArnUse extends Sourced<string> {
  use: "principal" | "access-policy" | "key" | "other";
}

/** An IAM role's name. */
export interface DescribedRole extends Sourced<string> {
  /** Terraform adds a random ending to it. */
  isPrefix: boolean;
  /** It holds the cluster's name, and no other that the user has chosen. */
  followsCluster: boolean;
  /** What else mends a name that is too long. */
  remedy?: string | undefined;
}

/** A Pod Identity association. */
export interface DescribedAssociation {
  namespace: string | undefined;
  serviceAccount: string | undefined;
  at: (argument?: "namespace" | "service_account") => Position;
}

export interface DescribedAddons {
  versions: (Sourced<string> & { name: string })[];
  /** The add-ons that every cluster has by default, and this one lacks. */
  missing: Sourced<string>[];
  /** The names of all that get AWS credentials through Pod Identity. */
  podIdentityUsers: string[];
  /** How to add one, without a full stop. */
  remedy?: (name: string) => string;
}

export interface DescribedTags {
  subject: string;
  /** What gets them: all of the cluster's resources, a node set's, or the instances of an EC2NodeClass by that name. */
  holder: "cluster" | "nodes" | { nodeClass: string };
  keys: Sourced<string>[];
  /** With those that it inherits. */
  count: Sourced<number>;
}

export interface DescribedFoundation {
  /** For messages: `cluster "prod"`. */
  subject: string;
  name: Sourced<string> | undefined;
  /** Its security groups are created with it, under its name. */
  namesSecurityGroups: boolean;
  region: string | undefined;
  zones: ZoneUse[];
  network: DescribedNetwork | undefined;
  accessEntries: DescribedAccessEntry[];
  arns: ArnUse[];
  roles: DescribedRole[];
  associations: DescribedAssociation[];
  addons: DescribedAddons;
  tags: DescribedTags[];
}
