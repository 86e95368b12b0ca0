// What Karpenter's charts do not say about their own versions.
import { isBefore, minorOf } from "../../base/versions";
import {
  describeNodeSet,
  UNTOLD,
  type ChartVersion,
  type DescribedCluster,
  type DescribedPool,
} from "../../model/cluster/node-set";
import {
  badRelease,
  firstKarpenterFor,
  KARPENTER_SINCE,
  NEWEST_KARPENTER_MINOR,
  supportedKubernetes,
  supportsKubernetes,
} from "../../model/facts/karpenter";
import { NEWEST_KUBERNETES } from "../../model/facts/kubernetes";
import type { Verdict } from "./verdict";

export interface KarpenterVerdict extends Verdict {
  /** The cause, for a sentence that has named the release already. */
  reason: string;
}

interface Feature {
  what: string;
  since: string;
  /** From this release on, a feature gate can turn it on. */
  gatedSince?: string;
  /** Its fields in the NodePool or the EC2NodeClass. */
  fields: string[];
  isUsedBy: (pool: DescribedPool) => boolean;
}

const listsInterfaces = ({ networkInterfaces = [] }: DescribedPool): boolean => networkInterfaces.length > 0;

const FEATURES: Feature[] = [
  {
    what: "EFA interfaces",
    since: KARPENTER_SINCE.networkInterfaces,
    fields: ["networkInterfaces", "placementGroupSelector"],
    isUsedBy: listsInterfaces,
  },
  {
    what: "placement group",
    since: KARPENTER_SINCE.placementGroups,
    fields: ["placementGroupSelector"],
    isUsedBy: (pool) => pool.placementGroup !== undefined && !listsInterfaces(pool),
  },
  {
    what: "capacity reservation",
    since: KARPENTER_SINCE.reservations,
    gatedSince: KARPENTER_SINCE.reservationsBehindGate,
    fields: ["capacityReservationSelectorTerms"],
    isUsedBy: ({ capacityReservation }) => capacityReservation !== undefined && capacityReservation !== UNTOLD,
  },
  {
    what: "Balanced policy",
    since: KARPENTER_SINCE.balancedConsolidation,
    fields: ["consolidationPolicy"],
    isUsedBy: ({ disruption }) => disruption.consolidationPolicy === "Balanced",
  },
];

function* judgeSupport(kubernetes: string | undefined, { version, at }: ChartVersion): Generator<KarpenterVerdict> {
  const rule = "karpenter-kubernetes";
  const range = supportedKubernetes(version);
  if (!range) {
    const age = `${isBefore(NEWEST_KARPENTER_MINOR, minorOf(version)) ? "newer" : "older"} than our tables`;
    const fix = `Check that it supports Kubernetes ${kubernetes ?? "as the cluster runs it"}, and that the Terraform module grants what it needs.`;
    yield { rule, severity: "unknown", at, message: `Karpenter ${version} is ${age}`, reason: `it is ${age}`, fix };
    return;
  }
  if (kubernetes === undefined || supportsKubernetes(version, kubernetes)) return;
  // Our tables end there, which does not show that Karpenter's support does.
  if (range.max === NEWEST_KUBERNETES && isBefore(NEWEST_KUBERNETES, kubernetes)) return;
  const first = firstKarpenterFor(kubernetes);
  const supports = `supports Kubernetes ${range.min} to ${range.max}`;
  yield {
    rule,
    severity: "failure",
    at,
    message: `Karpenter ${version} ${supports}, but the cluster runs ${kubernetes}`,
    reason: `it ${supports}, and the cluster runs ${kubernetes}`,
    fix: first && isBefore(version, first) ? `Use Karpenter ${first} or later.` : "Change one of the two versions.",
  };
}

export function* judgeKarpenterVersion(
  { kubernetesVersion, nodePools }: Pick<DescribedCluster, "kubernetesVersion" | "nodePools">,
  chart: ChartVersion,
): Generator<KarpenterVerdict> {
  const { version, at } = chart;
  const bad = badRelease(version);
  if (bad) {
    yield {
      rule: "karpenter-bad-release",
      severity: "defect",
      at,
      message: `Karpenter ${version} is a bad release: ${bad.why}`,
      reason: `it is a known bad release: ${bad.why} (${bad.url})`,
      fix: `Use a later release. See ${bad.url}`,
    };
  }
  yield* judgeSupport(kubernetesVersion, chart);
  for (const { what, since, gatedSince = since, fields, isUsedBy } of FEATURES) {
    const pool = nodePools.find((one) => one.usesAwsKarpenter && isUsedBy(one));
    if (!pool || !isBefore(version, since)) continue;
    const tooOld = `is too old for the ${what} of ${describeNodeSet(pool)}`;
    yield {
      rule: "karpenter-feature",
      severity: isBefore(version, gatedSince) ? "failure" : "hazard",
      at,
      message: `Karpenter ${version} ${tooOld}`,
      reason: `it ${tooOld}`,
      fix: `Use ${since} or later.`,
      fields: { names: fields },
    };
  }
}
