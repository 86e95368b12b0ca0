import { located, type Located } from "../../../base/located";
import type { Field } from "./field";

/** A field of the eksctl file that the config does not hold. */
export interface LeftOut extends Located {
  /** Such as `managedNodeGroups[0].ssh`. */
  path: string;
  reason: string;
}

const IN_TEMPLATE = "set it in a launch template of your own";
const IN_TERRAFORM = "add it to the Terraform by hand";
const OWN_POLICY = "make it a managed policy, and list that under iamPolicies";

/** By a field's own key, or for an ambiguous one by its last two. */
const REASONS: [keys: string, reason: string][] = [
  ["ssh", "no SSH key is installed; for Session Manager, add AmazonSSMManagedInstanceCore to nodeIamPolicies"],
  ["ami overrideBootstrapCommand", `nodes run EKS's own image and bootstrap; ${IN_TEMPLATE}`],
  ["additionalVolumes volumeKmsKeyID volumeName securityGroups cpuCredits enclaveEnabled", IN_TEMPLATE],
  ["kubeletExtraConfig maxPodsPerNode clusterDNS bottlerocket instanceName instancePrefix", IN_TEMPLATE],
  ["targetGroupARNs classicLoadBalancerNames", "use a Service or a TargetGroupBinding"],
  ["asgMetricsCollection asgSuspendProcesses maxInstanceLifetime", "EKS owns a managed group's Auto Scaling group"],
  ["maxPrice spotInstancePools spotAllocationStrategy", "EKS chooses how a managed group buys spot capacity"],
  ["privateNetworking", "nodes are always in private subnets"],
  ["volumeEncrypted", "volumes are always encrypted"],
  ["disableIMDSv1", "nodes always require IMDSv2"],
  ["disablePodIMDS", "pods cannot reach instance metadata"],
  ["localZones outpostARN", "nodes run in the region's own zones"],
  ["attachPolicy permissionPolicy", OWN_POLICY],
  [
    "wellKnownPolicies",
    "eksctl's ready-made policies are its own; write the policy, and give it to the service account",
  ],
  ["iam.serviceAccounts", "give each service account its role under podIdentityAssociations"],
  ["gitops", "the cluster's README has the `flux bootstrap` command"],
  ["fargateProfiles identityProviders remoteNetworkConfig zonalShiftConfig upgradePolicy", IN_TERRAFORM],
  ["controlPlaneScalingConfig capabilities nodeRepairConfigOverrides", IN_TERRAFORM],
];
const REASON_BY_KEY = new Map(REASONS.flatMap(([keys, reason]) => keys.split(" ").map((key) => [key, reason])));

function reasonFor({ key, label }: Field): string | undefined {
  const driver = /\.withAddonPolicies\.(ebs|efs)$/.exec(label)?.[1];
  if (driver) return `add aws-${driver}-csi-driver under addons, which gives it a role of its own`;
  if (/\.withAddonPolicies\.\w+$/.test(label)) return "give the controller a role under podIdentityAssociations";
  return REASON_BY_KEY.get(label) ?? REASON_BY_KEY.get(key);
}

const hasFates = (field: Field): boolean => field.children().some((child) => child.fate || hasFates(child));

function isEmpty(field: Field): boolean {
  return typeof field.value === "object" ? field.children().every(isEmpty) : (field.value ?? "") === "";
}

/** Every field with a value that nothing took, in the order of the file. */
export function leftOutOf(field: Field, otherwise?: string): LeftOut[] {
  const { fate, label, value } = field;
  const listed = (reason: string): LeftOut[] => [
    { ...located(field.at(), `${label} is not carried over: ${reason}`, ""), path: label, reason },
  ];
  if (fate) return fate.taken ? [] : listed(fate.reason);
  if (isEmpty(field)) return [];
  const known = reasonFor(field);
  const isMap = typeof value === "object" && !Array.isArray(value);
  if (hasFates(field) || (isMap && !known)) return field.children().flatMap((child) => leftOutOf(child, otherwise));
  return listed(otherwise ?? known ?? "gitops.yaml has no such setting");
}
