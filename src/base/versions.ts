// Versions and ranges, as charts, modules, AMIs and our own tables spell them.
import { compareBuild, parse, satisfies, validRange, type SemVer } from "semver";

/** The part that orders a release such as `v20260724`, `1.35.6-20260724` or `1.65.0-0be31b34`. */
const RELEASE_SCHEMES = {
  date: /^v(\d{8})$/,
  "kubelet-date": /^1\.\d+\.\d+-(\d{8})$/,
  commit: /^(\d+\.\d+\.\d+)-[\da-f]{8}$/,
};

export type VersionScheme = "semver" | "tag" | keyof typeof RELEASE_SCHEMES;

/** A version, with the spelling that it was published in. */
export interface Version {
  text: string;
  order: SemVer;
  /** Such as `1.2`, which names one version only where a registry lists exactly that. */
  short: boolean;
  /** For a tag: what it has in common with the tags that may follow it. */
  shape?: string;
}

/** Helm and Flux read `2026.01.05` as 2026.1.5. */
const dropLeadingZeros = (text: string): string => text.replace(/(?<=\.)0+(?=\d)/g, "");

const TAG = /^(.*?[-_/])??v?(\d+(?:\.\d+){0,3})([-_+].+)?$/;

/** The end of a tag that changes from build to build: a counter, a time, or a commit. */
const BUILD = /(?<=[-_+](?:r|ls|eksbuild\.))\d+$|(?<=[-_+])(?:\d{7,}|g?[\da-f]{7,})(?=$|-)/;

/** A tag of an image or of git, such as `3.12-alpine` or `vpc/v1.2.0`, is compared only with tags of its own shape. */
function parseTag(text: string): Version | undefined {
  const [, prefix = "", numbers, suffix = ""] = TAG.exec(text) ?? [];
  // A commit may hold only digits.
  if (!numbers || (/^\d{7,}$/.test(numbers) && !/^20\d{6}/.test(numbers))) return undefined;
  const parts = numbers.split(".").map(Number);
  const isPrerelease = parts.length <= 3 && /^-(alpha|beta|rc)[.\d]*$/.test(suffix);
  const build = /^\d+$/.exec(BUILD.exec(suffix)?.[0] ?? "")?.map(Number) ?? [];
  const later = isPrerelease ? suffix.slice(1) : [...parts.slice(3), ...build].join(".");
  const order = parse([...parts, 0, 0].slice(0, 3).join(".") + (later && `-${later}`));
  // A year or a day in first place is another way of counting.
  const counting = (parts[0] ?? 0) < 1000 ? "number" : `date ${String(parts[0]).length}`;
  const shape = [prefix, counting, parts.length, isPrerelease ? "" : suffix.replace(BUILD, "#")].join(" ");
  return order ? { text, order, short: false, shape } : undefined;
}

/** Undefined for anything else. A tag is never coerced: `20221116` and `v0-1a2b3c` are not versions. */
export function parseVersion(text: string, scheme: VersionScheme = "semver"): Version | undefined {
  if (scheme === "tag") return parseTag(text);
  if (scheme !== "semver") {
    const numbers = RELEASE_SCHEMES[scheme].exec(text)?.[1];
    const order = numbers ? parse(numbers.includes(".") ? numbers : `${numbers}.0.0`) : null;
    return order ? { text, order, short: false } : undefined;
  }
  // An OCI tag cannot hold `+`, so Helm writes `_`.
  const [, numbers, patch, rest = ""] = /^v?(\d+\.\d+)(\.\d+)?([-+_][\w.+-]+)?$/.exec(text) ?? [];
  const release = patch === undefined ? `${numbers}.0` : dropLeadingZeros(`${numbers}${patch}`);
  const order = numbers ? parse(`${release}${rest.replaceAll("_", "+")}`) : null;
  return order ? { text, order, short: patch === undefined } : undefined;
}

/** Build metadata does not count, as in Helm. */
export function compareVersions(a: Version, b: Version): number {
  return a.order.compare(b.order);
}

export function newestFirst(a: Version, b: Version): number {
  return compareBuild(b.order, a.order);
}

const channelOf = ({ order }: Version): string => /^[a-z]*/i.exec(order.prerelease.join("."))?.[0] ?? "";
const isPrerelease = ({ order }: Version): boolean => order.prerelease.length > 0;
const namesCommit = ({ order }: Version): boolean => /(?=\d*[a-f])[0-9a-f]{7}/.test(order.prerelease.join("."));
const sameRelease = (a: Version, b: Version): boolean => a.order.compareMain(b.order) === 0;

/**
 * The versions worth offering after `current`, newest first, one spelling of each. A pin on a prerelease follows that
 * release's own prereleases, and later ones of its channel only while there is no stable release to move to.
 */
export function successors<T extends Version>(current: Version, published: T[]): T[] {
  const newer = published.filter((one) => compareVersions(one, current) > 0 && (current.short || !one.short));
  const anyStable = newer.some((one) => !isPrerelease(one));
  const wanted = (one: Version): boolean => {
    if (!isPrerelease(one)) return true;
    if (!isPrerelease(current) || namesCommit(one)) return false;
    const sameChannel = channelOf(one) === channelOf(current);
    if (sameRelease(one, current)) return sameChannel || /^(alpha|beta|rc)$/i.test(channelOf(one));
    return sameChannel && !anyStable;
  };
  const unlike = (one: Version): number =>
    Number(one.text.startsWith("v") !== current.text.startsWith("v")) + Number(one.short !== current.short);
  return newer
    .filter(wanted)
    .sort((a, b) => newestFirst(a, b) || unlike(a) - unlike(b))
    .filter((one, index, sorted) => one.order.version !== sorted[index - 1]?.order.version);
}

/** Helm and Terraform write commas where npm writes spaces, and have operators that npm lacks. */
function alternatives(range: string): { bounds: string; except: string[] }[] {
  return dropLeadingZeros(range)
    .split("||")
    .map((part) => {
      const except = [...part.matchAll(/!=\s*([^\s,]+)/g)].map((match) => match[1] ?? "");
      const bounds = part
        .replace(/!=\s*[^\s,]+|,/g, " ")
        .replaceAll("=>", ">=")
        .replaceAll("=<", "<=");
      return { bounds, except };
    });
}

export function isRange(range: string): boolean {
  return alternatives(range).every(({ bounds, except }) =>
    [bounds, ...except].every((one) => validRange(one) !== null),
  );
}

export function inRange(version: string, range: string, includePrerelease = true): boolean {
  const within = (bounds: string): boolean => satisfies(dropLeadingZeros(version), bounds, { includePrerelease });
  return alternatives(range).some(({ bounds, except }) => within(bounds) && !except.some(within));
}

/** In Helm, only an alternative that names a prerelease admits any, and then it admits those of every version. */
export function inHelmRange(version: string, range: string): boolean {
  return range.split("||").some((part) => inRange(version, part, /[\dxX*]-\w/.test(part)));
}

/** EKS ends its version with a commit, which makes it a prerelease. */
export function spellKubernetes(minor: string, patch: number, onEks: boolean): string {
  return `v${minor}.${patch}${onEks ? "-eks-0000000" : ""}`;
}

/** A version of the minor that a chart's `kubeVersion` admits. Only a cluster's minor is known, so any patch will do. */
export function findKubernetesVersion(constraint: string, minor: string, onEks: boolean): string | undefined {
  const versions = [0, 99].map((patch) => spellKubernetes(minor, patch, onEks));
  return versions.find((version) => !constraint || !isRange(constraint) || inHelmRange(version, constraint));
}

export function allowsKubernetes(constraint: string, minor: string, onEks = false): boolean {
  return findKubernetesVersion(constraint, minor, onEks) !== undefined;
}

/** The newest of `versions` in a range, as Flux picks it. */
export function newestInRange(versions: string[], range: string): string | undefined {
  if (versions.includes(range)) return range;
  return versions
    .flatMap((text) => parseVersion(text) ?? [])
    .filter(({ order }) => inHelmRange(order.version, range))
    .sort((a, b) => compareVersions(b, a))[0]?.text;
}

/** A full version, such as `v1.14.1`, as opposed to a range. */
export const isExactVersion = (text: string): boolean => parseVersion(text)?.short === false;

function releaseNumbers(version: string): number[] {
  return (/\d+(\.\d+)*/.exec(version)?.[0] ?? "0").split(".").map(Number);
}

/** Compares the dotted numbers, so `v1.10` comes after `1.9.3`. A prerelease counts as its release. */
export function compareReleases(a: string, b: string): number {
  const [left, right] = [releaseNumbers(a), releaseNumbers(b)];
  for (let i = 0; i < Math.max(left.length, right.length); i++) {
    const difference = (left[i] ?? 0) - (right[i] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

export function isBefore(a: string, b: string): boolean {
  return compareReleases(a, b) < 0;
}

/** `1.14` for `v1.14.1`. */
export function minorOf(version: string): string {
  return releaseNumbers(version).slice(0, 2).join(".");
}

/** Stands for "any" in one place of a version. */
const HIGHEST = 99999;

function highestAdmitted(constraint: string): number[] {
  const [, operator = "=", version] = /^\s*(=|!=|~>|[<>]=?)?\s*v?(\d+(?:\.\d+)*)/.exec(constraint) ?? [];
  if (!version || /^[!>]/.test(operator)) return [HIGHEST];
  const parts = version.split(".").map(Number);
  if (operator === "~>") return [...parts.slice(0, Math.max(1, parts.length - 1)), HIGHEST];
  if (operator !== "<") return parts;
  const last = parts.findLastIndex((part) => part > 0);
  return [...parts.slice(0, last), (parts[last] ?? 1) - 1, HIGHEST];
}

/** The newest release that a Terraform constraint admits, for `isBefore`. An open end is a very high number. */
export function ceilingOf(constraint: string): string | undefined {
  return constraint
    .split(",")
    .map((one) => highestAdmitted(one).join("."))
    .sort(compareReleases)[0];
}
