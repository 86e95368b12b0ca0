// Where an app comes from: a chart repository, another git repository, or a folder of this one.
import { posix } from "node:path";
import { nearest } from "../../base/nearest";
import type { ConfigLocation } from "../cluster/config-location";
import type { AppSettings } from "../config/schema";
import { builtInApps, type CatalogApp } from "./catalog";

export type AppOrigin =
  | { kind: "chart"; repository: string; chart: string; secretRef: string | undefined }
  | { kind: "git-chart" | "git-manifests"; url: string; path: string; secretRef: string | undefined }
  | { kind: "path"; path: string };

/** These keys mean nothing to each kind of app. Each has the fix for writing it all the same. */
const IDLE_KEYS: Record<AppOrigin["kind"], [noun: string, fixes: Partial<Record<keyof AppSettings, string>>]> = {
  chart: ["a chart", { substitute: "Write what it needs under values." }],
  "git-chart": ["a chart from git", { substitute: "Write what it needs under values.", version: "Set git.tag." }],
  "git-manifests": [
    "manifests from git",
    { version: "Set git.tag.", chart: "Remove it.", values: "Remove them: only a chart takes values." },
  ],
  path: [
    "manifests in this repository",
    { version: "Remove it.", chart: "Remove it.", values: "Use substitute.", secretRef: "Remove it." },
  ],
};

const CHART_FOLDER = /(^|\/)(helm|(helm-)?charts?)(\/|$)/;

const normalizeFolder = (path: string): string => posix.normalize(path).replace(/\/+$/, "");

/** An app that says where it comes from is the user's own, so a name that becomes built in changes nothing for them. */
export function findCatalogApp(name: string, { repository, git, path }: AppSettings): CatalogApp | undefined {
  const catalog = builtInApps().get(name);
  return catalog?.allowsMirror || (repository ?? git?.url ?? path) === undefined ? catalog : undefined;
}

function readGitOrigin(scope: ConfigLocation, settings: AppSettings, catalog: CatalogApp | undefined): AppOrigin {
  const { url = "", path: written = ".", type } = { ...catalog?.git, ...settings.git };
  const [path, secretRef] = [normalizeFolder(written), settings.secretRef];
  if (!url) scope.error(["git"], `git needs "url"`, "Add the repository's https:// or ssh:// URL.");
  if (url.startsWith("ssh:") && !secretRef) {
    const fix = "Set secretRef to a Secret made with `flux create secret git`.";
    scope.error(["git", "url"], "Flux needs a key for an ssh:// URL", fix);
  }
  if (path.split("/")[0] === "..") {
    scope.error(["git", "path"], "this path leads out of the git repository", "Write it from that repository's top.");
  }
  const seemsChart = !catalog && ((settings.chart ?? settings.values) !== undefined || CHART_FOLDER.test(path));
  return { kind: (type ? type === "chart" : seemsChart) ? "git-chart" : "git-manifests", url, path, secretRef };
}

function chooseOrigin(scope: ConfigLocation, name: string, settings: AppSettings, catalog?: CatalogApp): AppOrigin {
  const [first, second] = (["repository", "git", "path"] as const).filter((key) => settings[key] !== undefined);
  if (second) {
    const fix = `Keep one. In a cluster, \`${first}: null\` or \`${second}: null\` removes an inherited one.`;
    scope.error([second], `${scope.subject} has both ${first} and ${second}`, fix);
  } else if (catalog?.allowsMirror && first && first !== "repository") {
    const fix = `Set repository to a mirror of it. Or write \`${name}: false\`, and give your app another name.`;
    scope.error([first], `${name} is a built-in chart, so it cannot come from ${first}`, fix);
  } else if (settings.path !== undefined) return { kind: "path", path: normalizeFolder(settings.path) };
  else if (settings.git ?? catalog?.git) return readGitOrigin(scope, settings, catalog);
  return {
    kind: "chart",
    repository: (settings.repository ?? catalog?.repository ?? "").replace(/\/+$/, ""),
    chart: settings.chart ?? catalog?.chart ?? name,
    secretRef: settings.secretRef,
  };
}

export function readOrigin(
  scope: ConfigLocation,
  name: string,
  settings: AppSettings,
  catalog: CatalogApp | undefined,
): AppOrigin {
  const origin = chooseOrigin(scope, name, settings, catalog);
  const [noun, fixes] = IDLE_KEYS[origin.kind];
  for (const [key, fix] of Object.entries(fixes)) {
    if (!settings[key as keyof AppSettings]) continue;
    scope.error([key], `${scope.subject} is ${noun}, so ${key} has no effect`, fix);
  }
  if (catalog?.git && (settings.namespace ?? catalog.namespace) !== catalog.namespace) {
    scope.error(["namespace"], `the manifests of ${name} work only in ${catalog.namespace}`, "Remove this line.");
  }
  return origin;
}

/** `version` may come from the cluster's files. */
export function checkChartComplete(scope: ConfigLocation, name: string, repository: string, version: string): void {
  const missing = [...(repository ? [] : ["repository"]), ...(version ? [] : ["version"])];
  if (missing.length === 0) return;
  if (builtInApps().has(name)) {
    const fix = "Add it, or remove repository to get the built-in app.";
    return scope.error([], `${scope.subject} has a repository of its own, so it needs version`, fix);
  }
  const near = nearest(name, builtInApps().keys());
  const add = `Add ${missing.length > 1 ? "them" : "it"}.`;
  const fix = near ? `Did you mean "${near}"?` : add;
  scope.error([], `${scope.subject} is not built in, so it needs ${missing.join(" and ")}`, fix);
}
