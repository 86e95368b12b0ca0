// For one pin group: the newest version within its major, and the newest of a later major, that nothing objects to.
import { durationMs } from "../../../model/config/duration";
import type { Pin } from "../../../repository/pins/pin";
import { allowsKubernetes, compareVersions, successors, type Version } from "../../../base/versions";
import { publishedAt, spanOf } from "./age";
import type { Listing, Published } from "./catalog";
import type { PinGroup } from "./pin-groups";
import type { Objection } from "./objection";
import type { Promotion } from "./promote";
import { isInsideRange, isOutsideRange } from "./ranges";
import { stepBetween, type UpdateKind } from "./update-kind";

/** A pin with what its source has published. */
export interface Member {
  pin: Pin;
  listing: Listing;
}

export interface Choice {
  /** At most two: within the major, and beyond it. */
  offers: Version[];
  /** The newest version that each objection held back, when that is newer than the offer. */
  held: { version: Version; reason: string }[];
}

/** The spelling in which a pin's source has published a version. Unquoted, `1.10` would read as the number 1.1. */
export function spellingFor({ pin, listing }: Member, version: Version): Published | undefined {
  const same = listing.versions.filter((one) => compareVersions(one, version) === 0 && !(one.short && pin.slot.bare));
  if (compareVersions(version, pin.version) === 0) return same[0];
  return successors(pin.version, same)[0];
}

export function sharedObjection(members: Member[]): Objection {
  return (version) => {
    const lacking = members.find((member) => !spellingFor(member, version) && !isInsideRange(member.pin, version));
    return lacking && `${lacking.pin.name} has no such version, and must move with it`;
  };
}

export function promotionObjection(promotion: Promotion | undefined): Objection {
  const { proven, reason } = promotion ?? {};
  return (version) =>
    proven && (compareVersions(version, proven.version) === 0 || isInsideRange(proven, version)) ? undefined : reason;
}

/** Asks each member's source, and gives the first reason. */
function fromFacts(members: Member[], judge: (facts: Published["listed"]) => string | undefined): Objection {
  return async (version) => {
    for (const member of members) {
      const published = spellingFor(member, version);
      const reason = published && judge(await member.listing.facts(published));
      if (reason) return reason;
    }
    return undefined;
  };
}

/** A cluster's minor is known only from the EKS module or from our config, so these are minors of EKS. */
export function kubernetesObjection(members: Member[], minors: string[]): Objection {
  if (minors.length === 0) return () => undefined;
  const charts = members.filter(({ pin }) => pin.type === "chart");
  return fromFacts(charts, ({ kubeVersion }) => {
    if (!kubeVersion) return undefined;
    const minor = minors.find((one) => !allowsKubernetes(kubeVersion, one, true));
    if (!minor) return undefined;
    const running = allowsKubernetes(kubeVersion, minor)
      ? `v${minor}.x-eks-…, which Helm takes for a prerelease`
      : minor;
    return `it needs Kubernetes ${kubeVersion}, and the cluster runs ${running}`;
  });
}

export function ageObjection(members: Member[], minimum: string | undefined, now: number): Objection {
  if (durationMs(minimum) === 0) return () => undefined;
  return fromFacts(members, ({ created }) => {
    const age = now - (publishedAt(created, now) ?? -Infinity);
    return age < durationMs(minimum) ? `it is ${spanOf(age)} old, and minimumReleaseAge is ${minimum}` : undefined;
  });
}

export function findStep({ pins, oldest }: PinGroup, to: Version): UpdateKind {
  return pins.some((pin) => isOutsideRange(pin, to)) ? "major" : stepBetween(oldest.version, to, oldest.source.type);
}

/** `upgrade` wants one version, of any major: the first in this order that has no such objection. */
export interface Aim {
  prefer: "oldest" | "newest";
  objection: Objection;
}

async function findFirst(candidates: Version[], objections: Objection[]): Promise<Choice> {
  const held = new Map<Objection, Choice["held"][number]>();
  candidate: for (const version of candidates) {
    for (const objection of objections) {
      const reason = await objection(version);
      if (!reason) continue;
      if (!held.has(objection)) held.set(objection, { version, reason });
      continue candidate;
    }
    return { offers: [version], held: [...held.values()] };
  }
  return { offers: [], held: [...held.values()] };
}

/** `objections` are asked in order and only until one holds, so those that cost requests go last. */
export async function choose(
  pinGroup: PinGroup,
  members: Member[],
  objections: Objection[],
  aim?: Aim,
): Promise<Choice> {
  const { oldest, newest } = pinGroup;
  const usable = members.flatMap(({ pin, listing }) => listing.versions.filter((one) => !(one.short && pin.slot.bare)));
  const candidates = successors(oldest.version, usable).filter((one) => compareVersions(one, newest.version) >= 0);
  if (aim) {
    const missed = new Set<Version>();
    const misses: Objection = async (version) => {
      const reason = await aim.objection(version);
      if (reason) missed.add(version);
      return reason;
    };
    const ordered = aim.prefer === "oldest" ? candidates.toReversed() : candidates;
    const { offers, held } = await findFirst(ordered, [misses, ...objections]);
    return { offers, held: held.filter(({ version }) => !missed.has(version)) };
  }
  const isMajor = (version: Version): boolean => findStep(pinGroup, version) === "major";
  const within = await findFirst(
    candidates.filter((one) => !isMajor(one)),
    objections,
  );
  const beyond = await findFirst(candidates.filter(isMajor), objections);
  return { offers: [...within.offers, ...beyond.offers], held: [...within.held, ...beyond.held] };
}
