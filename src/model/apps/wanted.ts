// Which apps a cluster has. This is known before its Terraform, which gives them their roles.
import { byText, textAt } from "../../base/data";
import type { ConfigLocation } from "../cluster/config-location";
import { objectName } from "../config/fields";
import { enabled } from "../config/layers";
import type { AppSettings, ClusterSettings } from "../config/schema";
import { builtInApps, DEFAULT_NAMESPACE, type CatalogApp } from "./catalog";
import { findCatalogApp, readOrigin, type AppOrigin } from "./origin";
import { selectNodeSets, type ClusterNodes } from "./reach";

export interface WantedApp {
  name: string;
  settings: AppSettings;
  /** An app that is not built in has none. */
  catalog: CatalogApp | undefined;
  origin: AppOrigin;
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
  for (const key of ["repository", "version", "namespace", "secretRef"] as const) {
    if (typeof settings !== "object" || settings[key] === undefined) continue;
    scope.error(["apps", name, key], `${name} always has the ${key} of ${leader}`, `Set it on ${leader} alone.`);
  }
}

/** The role follows a name given in the values, so that the two cannot differ. */
function nameServiceAccount(
  scope: ConfigLocation,
  name: string,
  { values, iam }: AppSettings,
  catalog: CatalogApp | undefined,
): string | undefined {
  const account = catalog?.serviceAccount;
  if (!account) {
    // We do not know this chart, whose value may be a template.
    const inValues = objectName.safeParse(textAt(values, "serviceAccount", "name")).data;
    return iam && (iam.serviceAccount ?? inValues ?? name);
  }
  const inValues = textAt(values, ...account.valuesKey.split("."));
  if (inValues && iam?.serviceAccount && inValues !== iam.serviceAccount) {
    const message = `the values of ${scope.subject} name the service account ${inValues}`;
    scope.error(["iam", "serviceAccount"], message, "Remove this line.");
  }
  return inValues || (iam?.serviceAccount ?? account.name);
}

function placeApp(parent: ConfigLocation, name: string, settings: AppSettings): WantedApp {
  const scope = parent.within(["apps", name], `app "${name}"`);
  const catalog = findCatalogApp(name, settings);
  return {
    name,
    settings,
    catalog,
    origin: readOrigin(scope, name, settings, catalog),
    namespace: settings.namespace ?? (catalog ? (catalog.namespace ?? DEFAULT_NAMESPACE) : name),
    serviceAccount: nameServiceAccount(scope, name, settings, catalog),
  };
}

/** A follower's chart is in its leader's repository. */
function placeFollower(follower: WantedApp, { namespace, origin }: WantedApp): WantedApp {
  if (origin.kind !== "chart" || follower.origin.kind !== "chart") return follower;
  return { ...follower, namespace, origin: { ...origin, chart: follower.origin.chart } };
}

/** Lists the apps that are written, those that the nodes bring, and those that follow one of them. */
export function listWantedApps(scope: ConfigLocation, { apps }: ClusterSettings, nodes: ClusterNodes): WantedApp[] {
  const wanted = new Map(
    [...addNeededApps(scope, apps, nodes)].map(([name, own]) => [name, placeApp(scope, name, own)]),
  );
  for (const [name, { follows }] of builtInApps()) {
    // The user's namesake of a follower or of a leader has no part in this.
    if (follows === undefined || (wanted.has(name) && !wanted.get(name)?.catalog)) continue;
    const leader = wanted.get(follows);
    if (leader?.catalog) {
      checkFollower(scope, name, follows, apps?.[name]);
      wanted.set(name, placeFollower(wanted.get(name) ?? placeApp(scope, name, {}), leader));
    } else if (wanted.has(name))
      scope.error(["apps", name], `${name} comes with ${follows}, which is off`, "Remove it.");
  }
  return [...wanted.values()].sort((a, b) => byText(a.name, b.name));
}
