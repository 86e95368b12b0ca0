// What Karpenter's charts do not say about themselves. From its compatibility matrix and upgrade guide, and from the
// history of the terraform-aws-modules/eks karpenter submodule.
import { compareReleases, isBefore, minorOf } from "../../base/versions";

export const NEWEST_KARPENTER_MINOR = "1.14";

/** The controller's chart, and that of its CRDs. */
export const KARPENTER_CHARTS = ["karpenter", "karpenter-crd"];

const OTHER_PROVIDERS = /(^|\/\/)mcr\.microsoft\.com(\/|$)|\/aks\/karpenter|karpenter-provider-(?!aws)/;

/**
 * Other clouds' providers publish charts of the same names, with release lines of their own. Any other repository
 * counts as a mirror of AWS's.
 */
export function isAwsKarpenter(chart: string, repository: string | undefined): boolean {
  return KARPENTER_CHARTS.includes(chart) && !OTHER_PROVIDERS.test(repository ?? "");
}

/** The first chart version with each feature that our files use. */
export const KARPENTER_SINCE = {
  keptCrds: "1.2.0",
  reservationsBehindGate: "1.3.0",
  reservations: "1.6.0",
  networkInterfaces: "1.11.0",
  placementGroups: "1.11.0",
  balancedConsolidation: "1.14.0",
} as const;

/** The first release of each row, with the oldest and newest Kubernetes that it supports. */
const COMPATIBILITY = [
  ["0.37.0", "1.23", "1.30"],
  ["1.0.0", "1.25", "1.30"],
  ["1.0.5", "1.25", "1.31"],
  ["1.2.0", "1.25", "1.32"],
  ["1.5.0", "1.26", "1.33"],
  ["1.6.0", "1.26", "1.34"],
  ["1.9.0", "1.26", "1.35"],
  ["1.13.0", "1.26", "1.36"],
] as const;

/** Undefined for a release older or newer than the table. */
export function supportedKubernetes(karpenter: string): { min: string; max: string } | undefined {
  if (isBefore(NEWEST_KARPENTER_MINOR, minorOf(karpenter))) return undefined;
  const row = COMPATIBILITY.findLast(([from]) => !isBefore(karpenter, from));
  return row && { min: row[1], max: row[2] };
}

/** Undefined when the table does not know this Karpenter. */
export function supportsKubernetes(karpenter: string, kubernetes: string): boolean | undefined {
  const range = supportedKubernetes(karpenter);
  const minor = minorOf(kubernetes);
  return range && !isBefore(minor, range.min) && !isBefore(range.max, minor);
}

/** The oldest release that supports a Kubernetes minor, if the table has one. */
export function firstKarpenterFor(kubernetes: string): string | undefined {
  return COMPATIBILITY.find(([from]) => supportsKubernetes(from, kubernetes))?.[0];
}

export interface BadRelease {
  version: string;
  why: string;
  url: string;
}

const BAD_RELEASES: BadRelease[] = [
  {
    version: "1.8.0",
    why: "a misspelt chart default makes the controller panic at start",
    url: "https://github.com/aws/karpenter-provider-aws/issues/8608",
  },
  {
    version: "1.8.4",
    why: "it fails to schedule some pods that have topology spread constraints",
    url: "https://github.com/kubernetes-sigs/karpenter/issues/2785",
  },
];

export function badRelease(version: string): BadRelease | undefined {
  return BAD_RELEASES.find((bad) => compareReleases(bad.version, version) === 0);
}

/** A release before `from` must run one in `from` to `before` (exclusive) before it may go further. */
export const MANDATORY_STOPS = [
  { from: "1.0.6", before: "1.1.0", why: "it rewrites the stored objects as v1, and 1.1 no longer serves v1beta1" },
] as const;

export interface IamNeed {
  /** The first Karpenter that uses it. */
  since: string;
  permission: string;
  /** The first terraform-aws-modules/eks that grants it. */
  module: string;
  when: "always" | "reservations" | "interruptible-reservations" | "placement-groups" | "zonal-shift";
}

const IAM_NEEDS: IamNeed[] = [
  { since: "1.0.0", permission: "conditions on the eks:eks-cluster-name tag", module: "20.24.0", when: "always" },
  { since: "1.3.0", permission: "launching into capacity-reservation/*", module: "20.34.0", when: "reservations" },
  { since: "1.3.0", permission: "ec2:DescribeCapacityReservations", module: "21.3.1", when: "reservations" },
  { since: "1.7.0", permission: "iam:ListInstanceProfiles", module: "21.2.0", when: "always" },
  {
    since: "1.10.0",
    permission: "an EventBridge rule for interrupted reservations",
    module: "21.18.0",
    when: "interruptible-reservations",
  },
  { since: "1.11.0", permission: "ec2:DescribePlacementGroups", module: "21.18.0", when: "placement-groups" },
  { since: "1.11.0", permission: "launching into placement-group/*", module: "21.18.0", when: "placement-groups" },
  { since: "1.12.0", permission: "ec2:DescribeInstanceStatus", module: "21.19.0", when: "always" },
  { since: "1.12.0", permission: "arc-zonal-shift:GetManagedResource", module: "21.19.0", when: "zonal-shift" },
];

/** What this Karpenter uses and this version of the module does not grant. */
export function unmetIamNeeds(karpenter: string, module: string): IamNeed[] {
  return IAM_NEEDS.filter((need) => !isBefore(karpenter, need.since) && isBefore(module, need.module));
}

export interface UpgradeNote {
  /** The first release that it applies to. */
  version: string;
  /** Someone has to read this before the upgrade merges. */
  review: boolean;
  steps: string[];
}

const UPGRADE_NOTES: UpgradeNote[] = [
  {
    version: "1.0.0",
    review: true,
    steps: [
      "Go to 0.37.8 with the conversion webhook on first, or there is no way back.",
      "Outside `kube-system`, set `webhook.serviceNamespace` on `karpenter-crd`.",
      "Metrics move from port 8000 to 8080, and the controller's zone spread becomes mandatory.",
      "Expired nodes no longer wait for a replacement, and pods lose access to instance metadata by default.",
      "The Ubuntu AMI family and the `do-not-evict` and `do-not-consolidate` annotations are removed.",
    ],
  },
  {
    version: "1.1.0",
    review: true,
    steps: [
      "Check that `status.storedVersions` is only `v1` on all three CRDs, and that every manifest uses `v1`.",
      "Every `nodeClassRef` needs `group` and `kind`, and kubelet settings belong in the EC2NodeClass.",
      "The values of the Neuron accelerator-name label change.",
    ],
  },
  { version: "1.2.0", review: false, steps: ["Disruption reasons in metric labels become snake case."] },
  { version: "1.3.0", review: false, steps: ["A scheduler metric is renamed."] },
  {
    version: "1.6.0",
    review: true,
    steps: ["Open capacity reservations go unused unless an EC2NodeClass selects them."],
  },
  {
    version: "1.7.0",
    review: true,
    steps: [
      "New instance profiles are created under the IAM path `/karpenter/`.",
      "A drain metric and a disruption reason are renamed.",
    ],
  },
  {
    version: "1.12.0",
    review: true,
    steps: ["Existing nodes are marked as drifted, and are replaced as fast as each pool's budgets allow."],
  },
];

/** The notes of every minor after `from`, up to and including `to`. */
export function upgradeNotes(from: string, to: string): UpgradeNote[] {
  return UPGRADE_NOTES.filter(({ version }) => isBefore(from, version) && !isBefore(to, version));
}
