import { installsObjects } from "../../repository/cluster/terraform-installs";
import type { KubeObject } from "../../repository/flux/model";
import type { RenderedRelease } from "../../repository/render/model";
import type { Position } from "../../base/located";
import { count } from "../../base/terminal";
import { textAt, listAt } from "../../base/data";
import { crdProviders, groupKind, installsCrdsFolder, type Provider } from "../crd/providers";
import type { Report, Rules, Subject } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects } from "../subject/unread";
import { isRelease, unitId, waitsOf, type Unit, type Waits } from "../subject/waits";

type Providers = Map<string, Provider[]>;

/** Some charts apply their own CRDs from a Job. */
const upgradesByHook = ({ objects }: RenderedRelease): boolean =>
  objects.some(
    ({ kind, name, value }) =>
      kind === "Job" &&
      /crd/i.test(name) &&
      textAt(value, "metadata", "annotations", "helm.sh/hook")?.includes("upgrade"),
  );

function neverUpgraded({ cluster, rendered }: Subject, providers: Providers, report: Report): void {
  const upgraded = new Set([...providers.values()].flat().flatMap(({ crd, upgrades }) => (upgrades ? crd.name : [])));
  const unseen = rendered.length < cluster.releases.length || hasFailedBuild(cluster) || hasOutsideObjects(cluster);
  for (const rendering of rendered) {
    const { release, chart, crds } = rendering;
    const stale = crds.map(({ name }) => name).filter((name) => !upgraded.has(name));
    // A release that skips its CRDs expects them from elsewhere, which may be a part that we could not see.
    if (stale.length === 0 || upgradesByHook(rendering) || (unseen && !installsCrdsFolder(release))) continue;
    const names =
      stale.length > 3 ? `${stale.slice(0, 3).join(", ")} and ${count(stale.length - 3, "other")}` : stale.join(", ");
    report.find(
      "crds-not-upgraded",
      release.object.at(["spec", "upgrade", "crds"]),
      `Flux never upgrades the CRDs in the crds/ folder of chart ${chart.name}: ${names}`,
      `Set \`crds: CreateReplace\` under both install and upgrade in ${release.object.id}.`,
    );
  }
}

/** Asks only for the links that are not there yet. */
function orderingFix(waits: Waits, unit: Unit, provider: Unit): string {
  if (isRelease(unit) && isRelease(provider)) return `Add ${unitId(provider)} to this release's dependsOn.`;
  const holder = isRelease(provider) ? provider.object.owner : provider;
  const own = isRelease(unit) ? unit.object.owner : unit;
  if (waits.follows(waits.applied(own), waits.ready(holder))) return `Set \`wait: true\` on ${unitId(holder)}.`;
  const awaited = !isRelease(provider) || waits.follows(waits.ready(holder), waits.ready(provider));
  const waiting = awaited ? "" : ", and set `wait: true` on that one";
  return own === holder || !own.parent
    ? `Move it to a Flux Kustomization of its own that depends on ${unitId(holder)}${waiting}.`
    : `Make ${unitId(own)} depend on ${unitId(holder)}${waiting}.`;
}

/** A ResourceSet can order its objects in steps, and can wait for a CRD or for the controller that brings it. */
function hasOwnOrder(waits: Waits, unit: Unit | undefined): boolean {
  if (!unit) return false;
  if (isRelease(unit)) return hasOwnOrder(waits, unit.object.owner);
  const isOrdered =
    unit.object?.kind === "ResourceSet" &&
    (listAt(unit.object.value, "spec", "steps").length > 0 || !unit.dependsOn.every((one) => waits.find(one)));
  return isOrdered || hasOwnOrder(waits, unit.parent);
}

/** A helmfile, or Terraform, may install CRDs before Flux starts. */
const hasBootstrap = ({ repository, terraform }: Subject): boolean =>
  (terraform !== undefined && installsObjects(terraform)) ||
  repository.run.tree.paths().some((path) => path.includes("helmfile"));

function appliedTooEarly(subject: Subject, providers: Providers, report: Report): void {
  const { cluster, rendered, declared } = subject;
  const waits = waitsOf(cluster);
  // Elsewhere a bootstrap script may have installed the CRDs before Flux starts.
  const generated = declared.config !== undefined;
  const reported = new Set<string>();
  // Without `flux bootstrap`, it is the Flux Operator that starts Flux.
  const startsWithOperator = cluster.kustomizations[0]?.object === undefined;

  function judge(object: KubeObject, unit: Unit, at: () => Position): void {
    // Flux's own CRDs are there before anything is reconciled.
    if (/\.toolkit\.fluxcd\.io\//.test(object.apiVersion)) return;
    if (startsWithOperator && object.apiVersion.startsWith("fluxcd.controlplane.io/")) return;
    const sources = providers.get(groupKind(object))?.filter(({ installs }) => installs) ?? [];
    const start = waits.applied(unit);
    const inTime = ({ unit: from }: Provider): boolean =>
      from === unit || waits.follows(start, isRelease(from) ? waits.ready(from) : waits.applied(from));
    const [source] = sources;
    if (!source || sources.some(inTime) || hasOwnOrder(waits, unit)) return;
    const pair = `${unitId(unit)} ${unitId(source.unit)}`;
    if (reported.has(pair)) return;
    reported.add(pair);
    const stuck = sources.every(({ unit: from }) => waits.follows(waits.applied(from), start));
    const applies = `${unitId(unit)} applies ${object.id}`;
    const message = stuck
      ? `${applies}, whose CRD comes only afterwards from ${unitId(source.unit)}, so on a new cluster neither is ever applied`
      : `${applies} without waiting for its CRD from ${unitId(source.unit)}`;
    // A chart may leave the object out until the CRD exists.
    const certain = !isRelease(unit) && (generated || (stuck && !hasBootstrap(subject)));
    report.find(
      "resource-before-crd",
      at(),
      message,
      orderingFix(waits, unit, source.unit),
      certain ? "error" : "warning",
    );
  }

  for (const object of cluster.objects) judge(object, object.owner, () => object.at(["kind"]));
  for (const { release, objects } of rendered) {
    for (const object of objects) judge(object, release, () => release.object.at(["spec", "dependsOn"]));
  }
}

export const crdRules: Rules = (subject, report) => {
  if (subject.offline) return;
  const providers = crdProviders(subject);
  neverUpgraded(subject, providers, report);
  appliedTooEarly(subject, providers, report);
};
