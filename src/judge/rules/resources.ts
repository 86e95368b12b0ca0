import type { KubeObject } from "../../repository/flux/model";
import { groupOf } from "../../repository/flux/object";
import type { Position } from "../../base/located";
import { count } from "../../base/terminal";
import { byText, dig, listAt, textAt, unique, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import type { Severity } from "../findings/catalog";
import { crdProviders, groupKind, type Provider } from "../crd/providers";
import type { Report, Rules, Subject } from "../subject/rule";
import { isReported } from "./cluster";

interface Resource {
  object: KubeObject;
  at(path: KeyPath): Position;
  /** Helm lets the API server drop unknown fields, where Flux's server-side apply fails on them. */
  fromChart: boolean;
}

/** Not one of Kubernetes' own, nor of Flux's, whose CRDs are not in the repository until it is bootstrapped. */
const isCustom = ({ apiVersion }: KubeObject): boolean =>
  groupOf(apiVersion).includes(".") && !/(\.k8s\.io|\.toolkit\.fluxcd\.io)$/.test(groupOf(apiVersion));

const dotted = (path: KeyPath): string =>
  path.map((key, i) => (typeof key === "number" ? `[${key}]` : i > 0 ? `.${key}` : key)).join("");

async function validate(
  subject: Subject,
  resource: Resource,
  { crd, origin }: Provider,
  report: Report,
): Promise<void> {
  const { object, fromChart } = resource;
  const served = listAt(crd.value, "spec", "versions").filter((version) => dig(version, "served") !== false);
  const names = served.map((version) => `${groupOf(object.apiVersion)}/${textAt(version, "name")}`);
  const version = served[names.indexOf(object.apiVersion)];
  if (!version) {
    const message = `${object.id} is ${object.apiVersion}, which the CRD from ${origin} does not serve`;
    return report.find(
      "resource-invalid",
      resource.at(["apiVersion"]),
      message,
      `Convert it to ${names.join(" or ")}.`,
    );
  }
  const { validateResource } = await import("../crd/validate");
  const { violations, notRun } = validateResource(object.value, version);
  for (const { path, problem, fix, unknownField, onlyWhenApplied } of violations) {
    // A variable that is still there has a value that only the cluster knows.
    if (!unknownField && JSON.stringify(dig(object.value, ...path))?.includes("${")) continue;
    if (fromChart && onlyWhenApplied && !unknownField) continue;
    if (await isReported(subject, object, path)) continue;
    const severity: Severity = fromChart && unknownField ? "warning" : "error";
    const advice = `${fix ?? (fromChart ? "Change the values that give it." : "Change it.")} The CRD is from ${origin}.`;
    report.find(
      "resource-invalid",
      resource.at(path),
      `${object.id}: ${dotted(path) || "it"} ${problem}`,
      advice,
      severity,
    );
  }
  for (const reason of unique(notRun.map((one) => one.reason))) {
    const rules = unique(notRun.flatMap((one) => (one.reason === reason && one.rule ? `\`${one.rule}\`` : [])));
    const what = rules.length > 0 ? count(rules.length, "CEL rule") : "a pattern";
    report.skip(crd.id, [`${what} did not run (${reason})`, ...rules].join("\n"), "crd-rule");
  }
}

/** A group may be spread over several providers, some of them unseen, so only a likely slip is an error. */
function reportUnknownKind(resource: Resource, providers: Map<string, Provider[]>, report: Report): boolean {
  const { object } = resource;
  const prefix = `${groupOf(object.apiVersion)}/`;
  const kinds = [...providers.keys()].flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
  const origin = providers.get(`${prefix}${kinds[0]}`)?.[0]?.origin;
  if (!origin) return false;
  const meant = nearest(
    object.kind,
    kinds.filter((kind) => Math.abs(kind.length - object.kind.length) <= 1),
  );
  const fix = meant ? `Did you mean "${meant}"?` : "Pin a version that has it, or install its CRD.";
  const message = `${object.id}: ${origin} defines the group ${groupOf(object.apiVersion)}, but no kind ${object.kind}`;
  report.find("resource-invalid", resource.at(["kind"]), message, fix, meant ? "error" : "warning");
  return true;
}

export const resourceRules: Rules = async (subject, report) => {
  const { cluster, rendered, offline } = subject;
  const providers = crdProviders(subject);
  const sawEveryChart = !offline && rendered.length === cluster.releases.length;
  const resources: Resource[] = [];
  for (const object of cluster.objects) {
    if (!object.encrypted) resources.push({ object, at: (path) => object.at(path), fromChart: false });
    else if (isCustom(object)) report.skip(object.id, "it is encrypted, so it was not validated");
  }
  for (const { release, objects } of rendered.filter(({ release }) => !release.partialValues)) {
    resources.push(
      ...objects.map((object) => ({ object, at: () => release.object.at(["spec", "values"]), fromChart: true })),
    );
  }
  const unvalidated = new Set<string>();
  for (const resource of resources) {
    const [provider] = providers.get(groupKind(resource.object)) ?? [];
    if (provider) await validate(subject, resource, provider, report);
    else if (offline || !isCustom(resource.object)) continue;
    else if (!sawEveryChart || !reportUnknownKind(resource, providers, report))
      unvalidated.add(groupKind(resource.object));
  }
  if (!offline && !providers.has("kustomize.toolkit.fluxcd.io/Kustomization"))
    report.skip("resource-invalid", "Flux's own objects, until `flux bootstrap` commits their CRDs");
  if (unvalidated.size === 0) return;
  report.skip("resource-invalid", `no chart or manifest has a CRD for ${[...unvalidated].sort(byText).join(", ")}`);
};
