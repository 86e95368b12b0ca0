import { isBefore } from "../../base/versions";
import type { Infrastructure, NodePool } from "../../model/cluster/model";
import type { ConfigLocation } from "../../model/cluster/config-location";
import {
  badRelease,
  firstKarpenterFor,
  KARPENTER_SINCE,
  supportedKubernetes,
  supportsKubernetes,
} from "../../model/facts/karpenter";
import { NEWEST_KUBERNETES } from "../../model/facts/kubernetes";

const FEATURES: [since: string, what: string, uses: (pool: NodePool) => unknown][] = [
  [KARPENTER_SINCE.networkInterfaces, "EFA interfaces", (pool) => pool.efa],
  [KARPENTER_SINCE.placementGroups, "placement group", (pool) => pool.placementGroup && !pool.efa],
  [KARPENTER_SINCE.reservations, "capacity reservation", (pool) => pool.capacityReservation],
  [
    KARPENTER_SINCE.balancedConsolidation,
    "Balanced policy",
    (pool) => pool.disruption.consolidationPolicy === "Balanced",
  ],
];

function checkKubernetes(kubernetes: string, version: string, scope: ConfigLocation): void {
  const range = supportedKubernetes(version);
  if (!range) {
    const fix = `Check that it supports Kubernetes ${kubernetes}, and that the Terraform module grants what it needs.`;
    scope.warn(["version"], `Karpenter ${version} is newer than our tables`, fix);
    return;
  }
  const beyondTables = range.max === NEWEST_KUBERNETES && isBefore(NEWEST_KUBERNETES, kubernetes);
  if (supportsKubernetes(version, kubernetes) || beyondTables) return;
  const first = firstKarpenterFor(kubernetes);
  scope.error(
    ["version"],
    `Karpenter ${version} supports Kubernetes ${range.min} to ${range.max}, but the cluster runs ${kubernetes}`,
    first && isBefore(version, first) ? `Use Karpenter ${first} or later.` : "Change one of the two versions.",
  );
}

export function judgeKarpenterVersion(
  { kubernetesVersion, nodePools }: Infrastructure,
  version: string,
  scope: ConfigLocation,
): void {
  if (isBefore(version, KARPENTER_SINCE.keptCrds)) {
    const message = `Karpenter ${version} is too old: its CRD chart cannot protect the CRDs before ${KARPENTER_SINCE.keptCrds}`;
    scope.error(["version"], message, "Upgrade it with Helm first; docs/adopting.md in gitops-init has the steps.");
    return;
  }
  checkKubernetes(kubernetesVersion, version, scope);
  const bad = badRelease(version);
  if (bad) scope.warn(["version"], `Karpenter ${version} is a bad release: ${bad.why}`, "Use a later one.");
  for (const [since, what, uses] of FEATURES) {
    const pool = nodePools.find(uses);
    if (!pool || !isBefore(version, since)) continue;
    const message = `Karpenter ${version} is too old for the ${what} of node pool "${pool.name}"`;
    scope.error(["version"], message, `Use ${since} or later.`);
  }
}
