// Which apps a cluster has. This is known before its Terraform, which gives them their roles.
import { byText, textAt } from "../../base/data";
import type { ConfigLocation } from "../cluster/config-location";
import { enabled } from "../config/layers";
import type { AppSettings, ClusterSettings } from "../config/schema";
import { builtInApps, DEFAULT_NAMESPACE, type CatalogApp } from "./catalog";
import { selectNodeSets, type ClusterNodes } from "./reach";

export interface WantedApp {
  name: string;
  settings: AppSettings;
  /** An app that is not built in has none. */
  catalog: CatalogApp | undefined;
  namespace: string;
  serviceAccount: string | undefined;
}

function addNeededApps(
  scope: ConfigLocation,
  apps: ClusterSettings["apps"],
  nodes: ClusterNodes,
): Map<string, AppSettings> {
  const wanted = new Map(enabled(apps));
  for (const [name, { neededBy }] of builtInApps()) {
    if (wanted.has(name) || !neededBy || selectNodeSets(nodes, neededBy).length === 0) continue;
    if (apps?.[name] !== false) wanted.set(name, {});
    else
      scope.warn(["apps", name], `${name} is off, but ${scope.subject} has nodes that need it`, "Run another plugin.");
  }
  return wanted;
}

function checkFollower(
  scope: ConfigLocation,
  name: string,
  leader: string,
  settings: AppSettings | boolean = {},
): void {
  if (settings === false) {
    scope.error(["apps", name], `${leader} needs ${name}`, `Remove this line, or turn ${leader} off too.`);
  }
  for (const key of ["repository", "version", "namespace"] as const) {
    if (typeof settings !== "object" || settings[key] === undefined) continue;
    scope.error(["apps", name, key], `${name} always has the ${key} of ${leader}`, `Set it on ${leader} alone.`);
  }
}

function placeApp(name: string, settings: AppSettings): WantedApp {
  const catalog = builtInApps().get(name);
  const account = catalog?.serviceAccount;
  return {
    name,
    settings,
    catalog,
    namespace: settings.namespace ?? (catalog ? (catalog.namespace ?? DEFAULT_NAMESPACE) : name),
    // The role follows a name given in the values, so that the two cannot differ.
    serviceAccount: account && (textAt(settings.values, ...account.valuesKey.split(".")) || account.name),
  };
}

/** Lists the apps that are written, those that the nodes bring, and those that follow one of them. */
export function listWantedApps(scope: ConfigLocation, { apps }: ClusterSettings, nodes: ClusterNodes): WantedApp[] {
  const wanted = new Map([...addNeededApps(scope, apps, nodes)].map(([name, own]) => [name, placeApp(name, own)]));
  for (const [name, { follows }] of builtInApps()) {
    if (follows === undefined) continue;
    const leader = wanted.get(follows);
    if (leader) {
      checkFollower(scope, name, follows, apps?.[name]);
      wanted.set(name, { ...(wanted.get(name) ?? placeApp(name, {})), namespace: leader.namespace });
    } else if (wanted.has(name))
      scope.error(["apps", name], `${name} comes with ${follows}, which is off`, "Remove it.");
  }
  return [...wanted.values()].sort((a, b) => byText(a.name, b.name));
}
