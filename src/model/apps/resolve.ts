// From the wanted apps to their releases and manifests, once the rest of the cluster is known.
import { dig, mergeMaps, unique, type DataMap } from "../../base/data";
import { isBefore, minorOf } from "../../base/versions";
import type { App, ChartApp, GitSource } from "../cluster/app";
import type { ConfigLocation } from "../cluster/config-location";
import type { Infrastructure, RunningVersions } from "../cluster/model";
import { chooseVersion } from "../cluster/versions";
import { catalogOf, KARPENTER, NVIDIA_PLUGIN } from "./catalog";
import type { Derivation } from "./derivation";
import { deriveNvidiaValues } from "./nvidia-plugin";
import { fillFacts, tabulateValueFacts } from "./facts";
import { checkGraph } from "./graph";
import { deriveKarpenterValues } from "./karpenter";
import { resolveManifestSettings } from "./manifests";
import { checkChartComplete } from "./origin";
import { shareSource } from "./sources";
import type { WantedApp } from "./wanted";

const DERIVATIONS = new Map<string, Derivation>([
  [KARPENTER, deriveKarpenterValues],
  [NVIDIA_PLUGIN, deriveNvidiaValues],
]);

function resolveValues(
  scope: ConfigLocation,
  { name, settings, catalog }: WantedApp,
  declared: DataMap,
  cluster: Infrastructure,
): Pick<ChartApp, "values" | "notes"> {
  const own = (settings.values ?? {}) as DataMap;
  const derived = (catalog && DERIVATIONS.get(name))?.(declared, own, cluster, scope) ?? declared;
  const notes = Object.entries(catalog?.notes ?? {}).filter(([key]) => dig(own, ...key.split(".")) === undefined);
  return { values: mergeMaps(derived, own), notes: Object.fromEntries(notes) };
}

function resolveGit(
  scope: ConfigLocation,
  { name, settings, catalog }: WantedApp,
  { url, secretRef }: Omit<GitSource, "tag">,
  running: RunningVersions,
): GitSource {
  const tag = chooseVersion(scope, ["git", "tag"], settings.git?.tag, running.gitTag(name)) ?? catalog?.git?.tag;
  if (!tag) scope.error(["git"], `git needs "tag"`, "Name a tag, so that only a change here changes what runs.");
  return { url, tag: tag ?? "", secretRef };
}

function resolveApp(
  parent: ConfigLocation,
  wanted: WantedApp,
  appNames: string[],
  cluster: Infrastructure,
  running: RunningVersions,
): App {
  const { name, settings, catalog, origin, namespace, serviceAccount } = wanted;
  const scope = parent.within(["apps", name], `app "${name}"`);
  const { values = {}, dependsOn = [], after = [] } = catalog ?? {};
  const fill = (declared: DataMap): DataMap =>
    fillFacts(declared, tabulateValueFacts(after), { ...cluster, serviceAccount, appNames });
  const placed = {
    name,
    namespace,
    builtIn: catalog !== undefined,
    dependsOn: unique([
      ...dependsOn,
      ...after.filter((other) => appNames.includes(other)),
      ...(settings.dependsOn ?? []),
    ]).sort(),
    config: catalog?.configTemplates.length ? `${name}-config` : undefined,
  };
  if (origin.kind === "path" || origin.kind === "git-manifests") {
    const git = origin.kind === "path" ? undefined : resolveGit(scope, wanted, origin, running);
    return { ...placed, ...resolveManifestSettings(wanted, cluster, fill), kind: "manifests", git, path: origin.path };
  }
  const released = { ...placed, ...resolveValues(scope, wanted, fill(values), cluster) };
  if (origin.kind !== "chart") {
    return { ...released, kind: "git-chart", git: resolveGit(scope, wanted, origin, running), path: origin.path };
  }
  const version = chooseVersion(scope, ["version"], settings.version, running.app(name)) ?? catalog?.version ?? "";
  if (!catalog) checkChartComplete(scope, name, origin.repository, version);
  return { ...released, ...origin, source: "", version };
}

function followLeader(scope: ConfigLocation, app: ChartApp, leader: ChartApp, running: RunningVersions): ChartApp {
  // A rollback by hand may leave the CRDs ahead, and downgrading them would hide fields of live objects.
  const moves = running.app(leader.name) !== leader.version;
  const before = running.app(app.name);
  const version = moves ? leader.version : (before ?? leader.version);
  if (before !== undefined && minorOf(version) !== minorOf(before) && isBefore(version, before)) {
    const message = `this takes ${app.name} from ${before} back to ${version}, and older CRDs hide the newer fields of live objects`;
    const fix = `If ${before} has run, remove those fields from the objects first.`;
    scope.warn(["apps", leader.name, "version"], message, fix);
  }
  return { ...app, version };
}

export function resolveApps(
  scope: ConfigLocation,
  wanted: WantedApp[],
  cluster: Infrastructure,
  running: RunningVersions,
): App[] {
  const appNames = wanted.map(({ name }) => name);
  const alone = wanted.map((app) => resolveApp(scope, app, appNames, cluster, running));
  const charts = alone.filter((app) => app.kind === "chart");
  const apps = alone.map((app) => {
    if (app.kind !== "chart") return app;
    const leader = charts.find(({ name }) => name === catalogOf(app)?.follows);
    return shareSource(scope, leader ? followLeader(scope, app, leader, running) : app, charts);
  });
  checkGraph(scope, apps);
  return apps;
}
