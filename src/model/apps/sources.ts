import { fnv1a } from "../../base/hash";
import type { ChartApp } from "../cluster/app";
import type { ConfigLocation } from "../cluster/config-location";
import { builtInApps } from "./catalog";

const LONGEST_SLUG = 54;

const slugOf = (url: string): string =>
  url
    .replace(/^\w+:\/\//, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");

/** The name of a URL's HelmRepository. It follows from the URL alone, unless another of `urls` would share it. */
function nameSource(url: string, urls: string[]): string {
  const known = [...builtInApps().values()];
  const builtIn = known.find(({ source, repository }) => source && repository === url)?.source;
  if (builtIn) return builtIn;
  const slug = slugOf(url);
  const taken =
    known.some(({ source }) => source === slug) || urls.some((other) => other !== url && slugOf(other) === slug);
  if (!taken && slug !== "" && slug !== "flux-system" && slug.length <= LONGEST_SLUG) return slug;
  return `${slug.slice(0, LONGEST_SLUG) || "charts"}-${fnv1a(url).toString(16).padStart(8, "0")}`;
}

/** Apps of one URL share its HelmRepository, and so its Secret. */
export function shareSource(scope: ConfigLocation, app: ChartApp, charts: ChartApp[]): ChartApp {
  const opener = charts.find(({ repository, secretRef }) => repository === app.repository && secretRef);
  if (opener && app.secretRef && app.secretRef !== opener.secretRef) {
    const message = `app "${opener.name}" opens the same repository with the Secret ${opener.secretRef}`;
    scope.error(["apps", app.name, "secretRef"], message, "Use one Secret for both.");
  }
  const urls = charts.map(({ repository }) => repository);
  return { ...app, source: nameSource(app.repository, urls), secretRef: opener?.secretRef };
}
