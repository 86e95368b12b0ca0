import type { Infrastructure, RunningVersions } from "../cluster/model";
import type { ConfigLocation } from "../cluster/config-location";
import { chooseVersion } from "../cluster/versions";
import { enabled } from "../config/layers";
import type { AppSettings, ClusterSettings } from "../config/schema";
import { byText, dig, mergeMaps, unique, type DataMap } from "../../base/data";
import { nearest } from "../../base/nearest";
import { builtInApps, DEFAULT_NAMESPACE, EFA_PLUGIN, KARPENTER, NEURON_PLUGIN, NFD, NVIDIA_PLUGIN } from "./catalog";
import type { Derivation } from "./derivation";
import { efaPlugin, neuronPlugin, nvidiaPlugin } from "./device-plugins";
import { checkGraph } from "./graph";
import { karpenter } from "./karpenter";
import { nodeFeatureDiscovery } from "./node-feature-discovery";
import { sourceName } from "./sources";
import { isBefore, minorOf } from "../../base/versions";
import type { App } from "../cluster/app";

const DERIVATIONS = new Map<string, Derivation>([
  [KARPENTER, karpenter],
  [NFD, nodeFeatureDiscovery],
  [EFA_PLUGIN, efaPlugin],
  [NVIDIA_PLUGIN, nvidiaPlugin],
  [NEURON_PLUGIN, neuronPlugin],
]);

/** The name of the Flux Kustomization for the objects that need an app's CRDs. */
export const configName = (app: string): string => `${app}-config`;

/** The apps that are written, and those that the nodes bring. */
function wantedApps(
  scope: ConfigLocation,
  { apps = {} }: ClusterSettings,
  cluster: Infrastructure,
): Map<string, AppSettings> {
  const wanted = new Map(enabled(apps));
  for (const [name, derivation] of DERIVATIONS) {
    if (wanted.has(name) || !derivation.needed?.(cluster)) continue;
    if (apps[name] !== false) wanted.set(name, {});
    else
      scope.warn(["apps", name], `${name} is off, but ${scope.subject} has nodes that need it`, "Run another plugin.");
  }
  return wanted;
}

function checkComplete(scope: ConfigLocation, name: string, { repository, version }: AppSettings): void {
  const missing = [...(repository ? [] : ["repository"]), ...(version ? [] : ["version"])];
  if (missing.length === 0) return;
  const near = nearest(name, builtInApps().keys());
  const fix = near ? `Did you mean "${near}"?` : `Add ${missing.length > 1 ? "them" : "it"}.`;
  scope.error([], `${scope.subject} is not built in, so it needs ${missing.join(" and ")}`, fix);
}

function resolveApp(
  parent: ConfigLocation,
  name: string,
  settings: AppSettings,
  cluster: Infrastructure,
  running: RunningVersions,
): App {
  const scope = parent.within(["apps", name], `app "${name}"`);
  const [facts, derivation] = [builtInApps().get(name), DERIVATIONS.get(name)];
  const version = chooseVersion(scope, ["version"], settings.version, running.app(name)) ?? facts?.version ?? "";
  if (!facts) checkComplete(scope, name, { ...settings, version });
  const own = (settings.values ?? {}) as DataMap;
  const derived = mergeMaps(derivation?.values(cluster, own, scope) ?? {}, facts?.values ?? {});
  const notes = Object.entries(facts?.notes ?? {}).filter(([key]) => dig(own, ...key.split(".")) === undefined);
  return {
    name,
    version,
    namespace: settings.namespace ?? (facts ? DEFAULT_NAMESPACE : name),
    repository: (settings.repository ?? facts?.repository ?? "").replace(/\/+$/, ""),
    source: "",
    chart: settings.chart ?? facts?.chart ?? name,
    dependsOn: unique([...(facts?.dependsOn ?? []), ...(settings.dependsOn ?? [])]).sort(),
    values: mergeMaps(derived, own),
    notes: Object.fromEntries(notes),
  };
}

/** An app that shares another's repository, version and namespace. */
function follow(
  scope: ConfigLocation,
  app: App,
  leader: App,
  settings: AppSettings | boolean = {},
  running: RunningVersions,
): App {
  const at = ["apps", app.name];
  if (settings === false) {
    scope.error(at, `${leader.name} needs ${app.name}`, `Remove this line, or turn ${leader.name} off too.`);
  }
  for (const key of ["repository", "version", "namespace"] as const) {
    if (typeof settings !== "object" || settings[key] === undefined) continue;
    scope.error([...at, key], `${app.name} always has the ${key} of ${leader.name}`, `Set it on ${leader.name} alone.`);
  }
  // A rollback by hand may leave the CRDs ahead, and downgrading them would hide fields of live objects.
  const moves = running.app(leader.name) !== leader.version;
  const version = moves ? leader.version : (running.app(app.name) ?? leader.version);
  const before = running.app(app.name);
  if (before !== undefined && minorOf(version) !== minorOf(before) && isBefore(version, before)) {
    const message = `this takes ${app.name} from ${before} back to ${version}, and older CRDs hide the newer fields of live objects`;
    const fix = `If ${before} has run, remove those fields from the objects first.`;
    scope.warn(["apps", leader.name, "version"], message, fix);
  }
  return { ...app, repository: leader.repository, namespace: leader.namespace, version };
}

export function resolveApps(
  scope: ConfigLocation,
  settings: ClusterSettings,
  cluster: Infrastructure,
  running: RunningVersions,
): App[] {
  const wanted = wantedApps(scope, settings, cluster);
  const apps = new Map([...wanted].map(([name, own]) => [name, resolveApp(scope, name, own, cluster, running)]));
  for (const [name, { follows }] of builtInApps()) {
    if (follows === undefined) continue;
    const [leader, own] = [apps.get(follows), settings.apps?.[name]];
    if (leader)
      apps.set(
        name,
        follow(scope, apps.get(name) ?? resolveApp(scope, name, {}, cluster, running), leader, own, running),
      );
    else if (own) scope.error(["apps", name], `${name} comes with ${follows}, which is off`, "Remove it.");
  }
  const urls = [...apps.values()].map(({ repository }) => repository);
  const list = [...apps.values()].map((app) => ({ ...app, source: sourceName(app.repository, urls) }));
  checkGraph(scope, list, ["flux-system", ...[KARPENTER, NFD].filter((name) => apps.has(name)).map(configName)]);
  return list.sort((a, b) => byText(a.name, b.name));
}
