import compareBuild from "semver/functions/compare-build.js";
import parse from "semver/functions/parse.js";
import satisfies from "semver/functions/satisfies.js";
import type SemVer from "semver/classes/semver.js";
import validRange from "semver/ranges/valid.js";
import type { PinType, UpdateKind } from "./plan";

/** A version, with the spelling that it was published in. */
export interface Version {
  text: string;
  order: SemVer;
  /** Such as `1.2`, which names one version only where a registry lists exactly that. */
  short: boolean;
}

/** Undefined for anything else. A tag is never coerced: `20221116` and `v0-1a2b3c` are not versions. */
export function parseVersion(text: string, type: PinType = "chart"): Version | undefined {
  if (type === "ami") {
    const order = /^v\d{8}$/.test(text) ? parse(`${text}.0.0`) : null;
    return order ? { text, order, short: false } : undefined;
  }
  // An OCI tag cannot hold `+`, so Helm writes `_`.
  const [, numbers, patch, rest = ""] = /^v?(\d+\.\d+)(\.\d+)?([-+_][\w.+-]+)?$/.exec(text) ?? [];
  const order = numbers ? parse(`${numbers}${patch ?? ".0"}${rest.replaceAll("_", "+")}`) : null;
  return order ? { text, order, short: patch === undefined } : undefined;
}

/** Build metadata does not count, as in Helm. */
export function compareVersions(a: Version, b: Version): number {
  return a.order.compare(b.order);
}

export function newestFirst(a: Version, b: Version): number {
  return compareBuild(b.order, a.order);
}

export function stepBetween(from: Version, to: Version, type: PinType): UpdateKind {
  if (type === "ami") return "ami";
  return from.order.major !== to.order.major ? "major" : from.order.minor !== to.order.minor ? "minor" : "patch";
}

const STEPS: UpdateKind[] = ["patch", "minor", "ami", "major"];

export function largestStep(kinds: UpdateKind[]): UpdateKind {
  return STEPS.findLast((step) => kinds.includes(step)) ?? "patch";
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
  return range.split("||").map((part) => {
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

export function inRange(version: string, range: string): boolean {
  const within = (bounds: string): boolean => satisfies(version, bounds, { includePrerelease: true });
  return alternatives(range).some(({ bounds, except }) => within(bounds) && !except.some(within));
}

/** Only a cluster's minor is known, so a chart fits when any patch of it would do. */
export function allowsKubernetes(constraint: string, minor: string): boolean {
  return !isRange(constraint) || [0, 999].some((patch) => inRange(`${minor}.${patch}`, constraint));
}
