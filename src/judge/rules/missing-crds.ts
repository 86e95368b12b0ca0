// Custom resources whose CRD nothing installs.
import { byText, groupBy } from "../../base/data";
import { nearest } from "../../base/nearest";
import { findAddon } from "../../repository/cluster/terraform-addons";
import type { Release } from "../../repository/flux/model";
import { groupOf } from "../../repository/flux/object";
import { crdProviders, groupKind, type Provider } from "../crd/providers";
import { isSlip } from "../crd/slips";
import { isBuiltIn, isFluxKind } from "../objects/apis";
import { listApplied, type AppliedObject } from "../objects/applied";
import { grantsCreation } from "../objects/makers";
import { isSelfContained, measureCoverage } from "../objects/outside";
import { releasesOf } from "../subject/karpenter";
import type { Report, Rules, Subject } from "../subject/rule";

/** What brings the CRDs of the common groups. No other operator makes these for itself while it runs. */
const INSTALLERS = new Map([
  ["autoscaling.k8s.io", "the Vertical Pod Autoscaler"],
  ["bitnami.com", "sealed-secrets"],
  ["cert-manager.io", "cert-manager with `crds.enabled: true`"],
  ["elbv2.k8s.aws", "aws-load-balancer-controller"],
  ["external-secrets.io", "external-secrets"],
  ["gateway.networking.k8s.io", "the Gateway API's CRDs"],
  ["jobset.x-k8s.io", "jobset"],
  ["karpenter.k8s.aws", "karpenter-crd"],
  ["karpenter.sh", "karpenter-crd"],
  ["keda.sh", "keda"],
  ["kubeflow.org", "Kubeflow's MPI or training operator"],
  ["kueue.x-k8s.io", "kueue"],
  ["leaderworkerset.x-k8s.io", "lws"],
  ["monitoring.coreos.com", "prometheus-operator-crds or kube-prometheus-stack"],
  ["nfd.k8s-sigs.io", "node-feature-discovery"],
  ["ray.io", "kuberay-operator"],
  ["secrets-store.csi.x-k8s.io", "secrets-store-csi-driver"],
  ["snapshot.storage.k8s.io", "the snapshot-controller add-on"],
  ["trainer.kubeflow.org", "kubeflow-trainer"],
]);

/** EKS, its plain add-ons and the Flux Operator install these before Flux starts. */
const PREINSTALLED = /(^|\.)(amazonaws\.com|(vpcresources|networking)\.k8s\.aws|eks\.aws|controlplane\.io)$/;

const NODE_APIS = /^(nfd|karpenter)\./;

const mayDefine = (release: Release, group: string): boolean =>
  NODE_APIS.test(group) || !(isSelfContained(release) || release.chartName === "nvidia-device-plugin");

function isInstalledElsewhere(subject: Subject, group: string): boolean {
  if (PREINSTALLED.test(group)) return true;
  // What makes and labels nodes is often installed with the cluster, by code that is kept elsewhere.
  if (NODE_APIS.test(group) && !subject.declared.config) return true;
  // Karpenter's own rules speak for its CRDs.
  if (group.startsWith("karpenter.")) return releasesOf(subject, "karpenter").length > 0;
  return group.endsWith("snapshot.storage.k8s.io") && findAddon(subject.terraform, "snapshot-controller") !== undefined;
}

/** A group may be spread over several providers, some of them unseen, so only a likely slip is an error. */
function reportUnknownKind(applied: AppliedObject, providers: Map<string, Provider[]>, report: Report): boolean {
  const { object } = applied;
  const prefix = `${groupOf(object.apiVersion)}/`;
  const kinds = [...providers.keys()].flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
  const origin = providers.get(`${prefix}${kinds[0]}`)?.[0]?.origin;
  if (!origin) return false;
  // Gateway API's TCPRoute, UDPRoute and TLSRoute are no slips for the standard channel's routes.
  const isSibling = /^(TCP|UDP|TLS|GRPC)Route$/.test(object.kind);
  const alike = kinds.filter((kind) => Math.abs(kind.length - object.kind.length) <= 1);
  const meant = isSibling ? undefined : nearest(object.kind, alike);
  const fix = meant ? `Did you mean "${meant}"?` : "Pin a version that has it, or install its CRD.";
  const message = `${object.id}: ${origin} defines the group ${groupOf(object.apiVersion)}, but no kind ${object.kind}`;
  report.find("resource-invalid", applied.at(["kind"]), message, fix, meant ? "error" : "warning");
  return true;
}

function suggestInstaller({ object, rendering }: AppliedObject, providers: Map<string, Provider[]>): string {
  const group = groupOf(object.apiVersion);
  const [skipped] = providers.get(groupKind(object)) ?? [];
  if (skipped)
    return `It is in the crds/ folder of ${skipped.origin}, which its release skips. Set \`install.crds: CreateReplace\`.`;
  const meant = INSTALLERS.has(group) ? undefined : nearest(groupKind(object), providers.keys());
  if (meant && isSlip(groupKind(object), meant)) return `Did you mean the group ${groupOf(meant)}?`;
  const install = `Install ${INSTALLERS.get(group) ?? "its CRD"} first`;
  return rendering ? `${install}, or turn off the value that gives it.` : `${install}.`;
}

/** A chart may have asked whether the API exists, and we tell it so of each one that a manifest uses. */
const mayBeConditional = ({ cluster }: Subject, { object, rendering }: AppliedObject): boolean =>
  rendering !== undefined && cluster.apiVersions.includes(object.apiVersion);

export const missingCrdRules: Rules = (subject, report) => {
  const providers = crdProviders(subject);
  const objects = listApplied(subject);
  const lacking = objects.filter(({ object, isLocal }) => {
    if (!isLocal || isBuiltIn(object) || isFluxKind(object) || object.apiVersion.includes("${")) return false;
    return !providers.get(groupKind(object))?.some(({ installs }) => installs);
  });
  if (lacking.length === 0) return;
  const sawEveryChart = !subject.offline && subject.rendered.length === subject.cluster.releases.length;
  // An operator, or a chart's hook, with this right may install CRDs that no manifest shows.
  const hasInstaller = objects.some(({ object }) => grantsCreation(object, "customresourcedefinitions"));
  const unvalidated: string[] = [];
  for (const [key, users] of groupBy(lacking, ({ object }) => groupKind(object))) {
    const [first] = users;
    if (!providers.has(key)) {
      if (sawEveryChart && users.filter((one) => reportUnknownKind(one, providers, report)).length > 0) continue;
      unvalidated.push(key);
    }
    const group = groupOf(first.object.apiVersion);
    const { unread, severity } = measureCoverage(subject, (release) => mayDefine(release, group));
    if (unread || isInstalledElsewhere(subject, group) || (hasInstaller && !INSTALLERS.has(group))) continue;
    const isCertain = INSTALLERS.has(group) && !hasInstaller && !mayBeConditional(subject, first);
    const message = `${first.object.id} needs the CRD of ${first.object.kind} (${group}), which nothing here installs`;
    report.find(
      "crd-missing",
      first.at(["kind"]),
      message,
      suggestInstaller(first, providers),
      isCertain ? severity : "warning",
    );
  }
  if (unvalidated.length === 0) return;
  const where = subject.offline ? "no manifest" : "no chart or manifest";
  report.skip("resource-invalid", `${where} has a CRD for ${unvalidated.sort(byText).join(", ")}`);
};
