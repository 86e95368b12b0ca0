import { KARPENTER_SINCE } from "../../model/facts/karpenter";
import type { Kustomization, Release } from "../../repository/flux/model";
import { objectId } from "../../repository/flux/object";
import { dig, listAt, textAt } from "../../base/data";
import { exactVersion, releasesOf } from "../subject/karpenter";
import type { Report, Rules, Subject } from "../subject/rule";
import { canBePruned } from "../subject/pruning";
import { hasFailedBuild, hasOutsideObjects } from "../subject/unread";
import { isRelease, unitId, waitsOf, type Waits } from "../subject/waits";
import { isBefore } from "../../base/versions";

const KEEP = "helm.sh/resource-policy";

function missingChart({ cluster, terraform }: Subject, karpenter: Release, report: Report): void {
  const upgradedOtherwise =
    textAt(karpenter.object.value, "spec", "upgrade", "crds") === "CreateReplace" ||
    cluster.releases.some(({ chartName, name }) => /karpenter-crd/.test(`${chartName} ${name}`)) ||
    cluster.objects.some(({ id }) => id === "CustomResourceDefinition/nodepools.karpenter.sh") ||
    terraform?.root.instances.some((one) => one.type === "helm_release" && one.get("chart") === "karpenter-crd");
  if (upgradedOtherwise || hasFailedBuild(cluster)) return;
  report.find(
    "karpenter-crd-missing",
    karpenter.object.at(),
    "nothing upgrades Karpenter's CRDs: Helm installs them once, and no release has the chart karpenter-crd",
    "Add a HelmRelease of karpenter-crd at the same version, and make this one wait for it.",
    hasOutsideObjects(cluster) ? "warning" : undefined,
  );
}

/** Flux holds a Kustomization back until a dependency on the same source has applied the same revision. */
function awaitsRevision(waits: Waits, from: Kustomization, holder: Kustomization): boolean {
  const reached = new Set([from]);
  for (const one of reached) {
    for (const [index, reference] of one.dependsOn.entries()) {
      const next = waits.find(reference);
      const ownTest = dig(one.object?.value, "spec", "dependsOn", index, "readyExpr") !== undefined;
      if (next && !isRelease(next) && !ownTest && objectId(next.sourceRef) === objectId(one.sourceRef))
        reached.add(next);
    }
  }
  return holder !== from && reached.has(holder);
}

const awaitsRelease = (waits: Waits, release: Release): boolean =>
  waits.ready(release.object.owner).after.includes(waits.ready(release));

function unordered(waits: Waits, karpenter: Release, crds: Release, report: Report): void {
  const { owner } = karpenter.object;
  const index = karpenter.dependsOn.findIndex((reference) => waits.find(reference) === crds);
  const test = textAt(karpenter.object.value, "spec", "dependsOn", index, "readyExpr") ?? "";
  if (/version|revision/i.test(test)) return;
  const holder = crds.object.owner;
  const why = index < 0 ? "" : ": a HelmRelease's dependsOn passes on the Ready status of the old version";
  const together = holder === owner;
  const lacking = [
    !awaitsRelease(waits, crds) && `Set \`wait: true\` on ${unitId(holder)}.`,
    !awaitsRevision(waits, owner, holder) &&
      `Make ${unitId(owner)} depend on ${unitId(holder)}, with the same source and no readyExpr.`,
  ].filter(Boolean);
  if (lacking.length === 0) return;
  report.find(
    "karpenter-crd-order",
    together || !owner.object ? karpenter.object.at(["spec", "dependsOn"]) : owner.object.at(["spec", "dependsOn"]),
    `Karpenter can upgrade before ${crds.object.id} does${why}`,
    together
      ? `Move ${crds.object.id} to a Flux Kustomization of its own with \`wait: true\`, and make ${unitId(owner)} depend on it.`
      : lacking.join(" "),
  );
}

function keepsCrds({ rendered }: Subject, crds: Release): boolean {
  const shipped = rendered.find(({ release }) => release === crds)?.crds ?? [];
  if (crds.partialValues) return true;
  if (shipped.length > 0)
    return shipped.every(({ value }) => textAt(value, "metadata", "annotations", KEEP) === "keep");
  const patches = JSON.stringify(listAt(crds.object.value, "spec", "postRenderers"));
  return textAt(crds.values, "additionalAnnotations", KEEP) === "keep" || patches.includes("resource-policy");
}

function unprotected(subject: Subject, crds: Release, report: Report): void {
  const { object } = crds;
  const version = exactVersion(subject, crds);
  const canKeep = !version || !isBefore(version, KARPENTER_SINCE.keptCrds);
  const kept = keepsCrds(subject, crds);
  const loss = kept
    ? "which leaves only an annotation between you and the loss of every node"
    : "which deletes every NodePool and so every node";
  const find = (path: string[], cause: string, fix: string): void =>
    report.find("karpenter-crd-unprotected", object.at(path), `${cause}, ${loss}`, fix, kept ? "warning" : "error");
  if (!kept && canKeep) {
    find(
      ["spec", "values", "additionalAnnotations"],
      `uninstalling ${object.id} deletes Karpenter's CRDs`,
      `Set the value \`additionalAnnotations: {${KEEP}: keep}\`.`,
    );
  }
  if (canBePruned(object)) {
    find(
      ["metadata", "annotations"],
      `Flux uninstalls ${object.id} if its file is moved or removed`,
      "Annotate it with `kustomize.toolkit.fluxcd.io/prune: disabled`.",
    );
  }
  for (const action of ["install", "upgrade"]) {
    const settings = dig(object.value, "spec", action);
    const uninstalls = action === "install" || textAt(settings, "remediation", "strategy") === "uninstall";
    const remediates =
      (dig(settings, "remediation", "retries") ?? 0) !== 0 ||
      dig(settings, "remediation", "remediateLastFailure") === true;
    if (!uninstalls || !remediates || textAt(settings, "strategy", "name") === "RetryOnFailure") continue;
    find(
      ["spec", action, "remediation"],
      `Flux uninstalls ${object.id} after a failed ${action}`,
      "Replace `remediation` with `strategy: {name: RetryOnFailure}`.",
    );
  }
}

export const karpenterCrdRules: Rules = (subject, report) => {
  const [crds] = releasesOf(subject, "karpenter-crd");
  if (crds) unprotected(subject, crds, report);
  for (const karpenter of releasesOf(subject, "karpenter")) {
    if (!crds) {
      missingChart(subject, karpenter, report);
      continue;
    }
    const [wanted, found] = [exactVersion(subject, karpenter), exactVersion(subject, crds)];
    if (wanted && found && wanted !== found) {
      const fix = "Pin both to one version. Raise the lower one: older CRDs hide the newer fields of live objects.";
      report.find(
        "karpenter-crd-version",
        crds.versionAt(),
        `karpenter-crd is at ${found}, but Karpenter is at ${wanted}`,
        fix,
      );
    }
    unordered(waitsOf(subject.cluster), karpenter, crds, report);
  }
};
