import { fnv1a } from "../../base/hash";
import { builtInApps } from "./catalog";

const LONGEST_SLUG = 54;

const slugOf = (url: string): string =>
  url
    .replace(/^\w+:\/\//, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");

/** The name of a URL's HelmRepository. It follows from the URL alone, unless another of `urls` would share it. */
export function sourceName(url: string, urls: string[]): string {
  const known = [...builtInApps().values()];
  const builtIn = known.find(({ repository }) => repository === url);
  if (builtIn) return builtIn.source;
  const slug = slugOf(url);
  const taken =
    known.some(({ source }) => source === slug) || urls.some((other) => other !== url && slugOf(other) === slug);
  if (!taken && slug !== "" && slug !== "flux-system" && slug.length <= LONGEST_SLUG) return slug;
  return `${slug.slice(0, LONGEST_SLUG) || "charts"}-${fnv1a(url).toString(16).padStart(8, "0")}`;
}
