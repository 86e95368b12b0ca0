import type { Infrastructure, NodePool } from "../cluster/model";
import type { Scope } from "../cluster/scope";
import {
  badRelease,
  firstKarpenterFor,
  KARPENTER_SINCE,
  supportedKubernetes,
  supportsKubernetes,
} from "../facts/karpenter";
import { NEWEST_KUBERNETES } from "../facts/kubernetes";
import { isBefore } from "../facts/versions";
import { dig, listAt, textAt, type DataMap } from "../text/data";
import { tolerating, type Derivation } from "./derivation";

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

function checkKubernetes(kubernetes: string, version: string, scope: Scope): void {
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

function checkOverrides({ name, karpenter }: Infrastructure, own: DataMap, scope: Scope): void {
  for (const [key, derived] of Object.entries({ clusterName: name, interruptionQueue: karpenter?.interruptionQueue })) {
    const written = dig(own, "settings", key);
    if (written === undefined || derived === undefined || written === derived) continue;
    scope.warn(["values", "settings", key], `this replaces "${derived}", which is its name in AWS`, "Remove it.");
  }
  const env = listAt(own, "controller", "env");
  if (dig(own, "controller", "env") !== undefined && !env.some((item) => textAt(item, "name") === "AWS_REGION")) {
    const message = "this list replaces ours, and without AWS_REGION the controller cannot start";
    scope.warn(["values", "controller", "env"], message, "Add AWS_REGION to it.");
  }
}

/** Ours give way to the user's other half, since the API server refuses a request above its limit. */
function resourcesBeside(own: DataMap): DataMap {
  const written = (half: string, name: string): string | number | undefined => {
    const value = dig(own, "controller", "resources", half, name);
    return typeof value === "string" || typeof value === "number" ? value : undefined;
  };
  const memory = written("limits", "memory") ?? written("requests", "memory") ?? "1Gi";
  return { requests: { cpu: written("limits", "cpu") ?? "500m", memory }, limits: { memory } };
}

export const karpenter: Derivation = {
  values(cluster, own, scope) {
    checkOverrides(cluster, own, scope);
    const { serviceAccount = "", serviceAccountRole, interruptionQueue } = cluster.karpenter ?? {};
    return {
      ...(!cluster.controllers.redundant && { replicas: 1 }),
      settings: { clusterName: cluster.name, ...(interruptionQueue && { interruptionQueue }) },
      serviceAccount: {
        name: serviceAccount,
        ...(serviceAccountRole && { annotations: { "eks.amazonaws.com/role-arn": serviceAccountRole } }),
      },
      controller: { env: [{ name: "AWS_REGION", value: cluster.region }], resources: resourcesBeside(own) },
      ...tolerating(cluster.controllers.tolerations),
    };
  },
  checkVersion({ kubernetesVersion, nodePools }, version, scope) {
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
  },
};
