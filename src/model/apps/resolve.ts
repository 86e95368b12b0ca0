// From the wanted apps to their releases, once the rest of the cluster is known.
import { dig, mergeMaps, unique, type DataMap } from "../../base/data";
import { nearest } from "../../base/nearest";
import { isBefore, minorOf } from "../../base/versions";
import type { App } from "../cluster/app";
import type { ConfigLocation } from "../cluster/config-location";
import type { Infrastructure, RunningVersions } from "../cluster/model";
import { chooseVersion } from "../cluster/versions";
import type { AppSettings } from "../config/schema";
import { builtInApps, KARPENTER, NVIDIA_PLUGIN } from "./catalog";
import type { Derivation } from "./derivation";
import { deriveNvidiaValues } from "./nvidia-plugin";
import { fillFacts, tabulateValueFacts } from "./facts";
import { checkGraph } from "./graph";
import { deriveKarpenterValues } from "./karpenter";
import { sourceName } from "./sources";
import type { WantedApp } from "./wanted";

const DERIVATIONS = new Map<string, Derivation>([
  [KARPENTER, deriveKarpenterValues],
  [NVIDIA_PLUGIN, deriveNvidiaValues],
]);

function checkComplete(scope: ConfigLocation, name: string, { repository, version }: AppSettings): void {
  const missing = [...(repository ? [] : ["repository"]), ...(version ? [] : ["version"])];
  if (missing.length === 0) return;
  const near = nearest(name, builtInApps().keys());
  const fix = near ? `Did you mean "${near}"?` : `Add ${missing.length > 1 ? "them" : "it"}.`;
  scope.error([], `${scope.subject} is not built in, so it needs ${missing.join(" and ")}`, fix);
}

function resolveApp(
  parent: ConfigLocation,
  wanted: WantedApp,
  appNames: string[],
  cluster: Infrastructure,
  running: RunningVersions,
): App {
  const { name, settings, catalog, namespace, serviceAccount } = wanted;
  const scope = parent.within(["apps", name], `app "${name}"`);
  const version = chooseVersion(scope, ["version"], settings.version, running.app(name)) ?? catalog?.version ?? "";
  if (!catalog) checkComplete(scope, name, { ...settings, version });
  const own = (settings.values ?? {}) as DataMap;
  const { values = {}, dependsOn = [], after = [] } = catalog ?? {};
  const declared = fillFacts(values, tabulateValueFacts(after), { ...cluster, serviceAccount, appNames });
  const derived = DERIVATIONS.get(name)?.(declared, own, cluster, scope) ?? declared;
  const notes = Object.entries(catalog?.notes ?? {}).filter(([key]) => dig(own, ...key.split(".")) === undefined);
  return {
    name,
    version,
    namespace,
    repository: (settings.repository ?? catalog?.repository ?? "").replace(/\/+$/, ""),
    source: "",
    chart: settings.chart ?? catalog?.chart ?? name,
    dependsOn: unique([
      ...dependsOn,
      ...after.filter((other) => appNames.includes(other)),
      ...(settings.dependsOn ?? []),
    ]).sort(),
    config: catalog?.configTemplates.length ? `${name}-config` : undefined,
    values: mergeMaps(derived, own),
    notes: Object.fromEntries(notes),
  };
}

function followLeader(scope: ConfigLocation, app: App, leader: App, running: RunningVersions): App {
  // A rollback by hand may leave the CRDs ahead, and downgrading them would hide fields of live objects.
  const moves = running.app(leader.name) !== leader.version;
  const before = running.app(app.name);
  const version = moves ? leader.version : (before ?? leader.version);
  if (before !== undefined && minorOf(version) !== minorOf(before) && isBefore(version, before)) {
    const message = `this takes ${app.name} from ${before} back to ${version}, and older CRDs hide the newer fields of live objects`;
    const fix = `If ${before} has run, remove those fields from the objects first.`;
    scope.warn(["apps", leader.name, "version"], message, fix);
  }
  return { ...app, repository: leader.repository, version };
}

export function resolveApps(
  scope: ConfigLocation,
  wanted: WantedApp[],
  cluster: Infrastructure,
  running: RunningVersions,
): App[] {
  const appNames = wanted.map(({ name }) => name);
  const alone = wanted.map((app) => resolveApp(scope, app, appNames, cluster, running));
  const apps = alone.map((app) => {
    const leader = alone.find(({ name }) => name === builtInApps().get(app.name)?.follows);
    return leader ? followLeader(scope, app, leader, running) : app;
  });
  checkGraph(scope, apps);
  const urls = apps.map(({ repository }) => repository);
  return apps.map((app) => ({ ...app, source: sourceName(app.repository, urls) }));
}
