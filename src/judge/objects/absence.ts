// What it means that the repository lacks an object which another one names.
import { nearest } from "../../base/nearest";
import type { Release } from "../../repository/flux/model";
import { objectId } from "../../repository/flux/object";
import { isSlip } from "../crd/slips";
import type { Report, Subject } from "../subject/rule";
import { listOfKind, type AppliedObject } from "./applied";
import { mayBeMade, type Sought } from "./makers";
import { isOnEks, isSelfContained, measureCoverage } from "./outside";
import type { ObjectReference } from "./references";

export const findObject = (subject: Subject, { kind, namespace, name }: Sought): AppliedObject | undefined =>
  listOfKind(subject, kind).find(({ object }) => object.name === name && object.namespace === namespace);

/** An object whose name or namespace is a variable may be the one. */
const mayBeRenamed = (subject: Subject, { kind, namespace, name }: Sought): boolean =>
  listOfKind(subject, kind).some(
    ({ object }) =>
      (object.name === name || object.name.includes("${")) &&
      (object.namespace === namespace || (object.namespace ?? "${").includes("${")),
  );

/** Other distributions, such as k3s, kind, AKS and GKE, come with these classes. */
const COMES_WITH_OTHERS =
  /^(local-path|standard.*|default|managed.*|premium.*|azure.*|hostpath|traefik|gce|nvidia|gvisor)$/;

const REMEDIES = new Map([
  ["IngressClass", "Install the controller that brings it, or add the IngressClass."],
  ["RuntimeClass", "Add the RuntimeClass, or remove the field: EKS's GPU images use NVIDIA's runtime by default."],
  ["Secret", "Add it, encrypted or as an ExternalSecret, unless it is made outside git."],
  ["StorageClass", "Add the StorageClass. EKS makes only gp2."],
]);

/** The fix, when the repository has what was most likely meant. */
function explainNearMiss(subject: Subject, { kind, namespace, name }: Sought): string | undefined {
  const others = listOfKind(subject, kind).map(({ object }) => object);
  const names = others.flatMap((other) => (other.namespace === namespace ? [other.name] : []));
  const hashed = names.find((one) => one.startsWith(name) && /^-[2456789bcdfghkmt]{10}$/.test(one.slice(name.length)));
  if (hashed)
    return `kustomize names it "${hashed}", and does not know this field. Set \`disableNameSuffixHash: true\` in its generator's options, or add a nameReference.`;
  const meant = nearest(name, names);
  if (isSlip(name, meant)) return `Did you mean "${meant}"?`;
  const elsewhere = others.find((other) => other.name === name);
  return elsewhere && `It is in the namespace "${elsewhere.namespace}". Put one in "${namespace}".`;
}

function mayHold(release: Release, { kind, namespace }: Sought): boolean {
  if (kind === "HelmRelease" || kind === "Kustomization") return release.chart?.type === "local";
  if (namespace !== undefined) return release.targetNamespace === namespace && !isSelfContained(release);
  // NVIDIA's chart brings no class, though it has ConfigMaps.
  return !isSelfContained(release) && !(release.chartName === "nvidia-device-plugin" && kind.endsWith("Class"));
}

/** For a reference whose object is not in the repository. */
export function reportAbsence(subject: Subject, from: AppliedObject, reference: ObjectReference, report: Report): void {
  const { kind, name, need, path } = reference;
  const rule = kind.endsWith("Class") ? "class-missing" : "reference-missing";
  if (mayBeRenamed(subject, reference) || mayBeMade(subject, reference)) return;
  const nearMiss = explainNearMiss(subject, reference);
  const { unread, severity } = measureCoverage(subject, (release) => mayHold(release, reference));
  const isOthers = rule === "class-missing" && !isOnEks(subject) && COMES_WITH_OTHERS.test(name);
  const doubt = name.includes("${")
    ? "its name is a variable"
    : (unread ?? (isOthers || (need === "private" && !nearMiss) ? "it may be made outside git" : undefined));
  if (doubt) return report.skip(objectId(reference), `it is not in the repository, and ${doubt}`, "reference");
  report.find(
    rule,
    from.at(path),
    `${from.object.id} needs ${objectId(reference)}, which nothing here defines`,
    nearMiss ?? REMEDIES.get(kind) ?? `Add the ${kind}, or correct the name.`,
    need === "needed" ? severity : "warning",
  );
}
