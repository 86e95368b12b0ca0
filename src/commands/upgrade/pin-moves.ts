// Finds the version that a pin needs for an upgrade, with bump's own lookups, rules and edits.
import { unique } from "../../base/data";
import { InputError, messageOf } from "../../base/located";
import { isTerraformFile } from "../../repository/terraform";
import { listWithRanges, type Pin } from "../../repository/pins/pin";
import { assess, lookUpMembers } from "../bump/assess";
import type { Aim, Member } from "../bump/choose/choose";
import { LookupSkip } from "../bump/choose/datasource";
import type { Objection } from "../bump/choose/objection";
import { describeGroup, groupPins, type PinGroup } from "../bump/choose/pin-groups";
import { namesOf, policyFor } from "../bump/choose/rules";
import type { Move } from "../bump/move";
import type { PlannedStep } from "./step";
import { lookUpIn, type Way } from "./way";

export interface Need {
  /** Says what a version lacks, if anything. It is asked of the present version first. */
  lack(members: Member[]): Objection;
  prefer: Aim["prefer"];
}

export interface Shortfall {
  pinGroup: PinGroup;
  /** What the present version lacks. */
  lack: string;
  move: Move | undefined;
  /** Why there is no move. */
  obstacle: string;
}

/** The pin groups that this cluster runs, among those that `wanted` picks. */
export async function listPinGroups({ state }: Way, wanted: (pin: Pin) => boolean): Promise<PinGroup[]> {
  const { cluster } = state;
  const folders = (await cluster.terraform()).found?.root.folders ?? [];
  const isOurs = ({ clusters, roots }: Pin): boolean =>
    clusters.includes(cluster) || roots.some((root) => folders.includes(root));
  return groupPins(listWithRanges(await state.inventory())).filter(({ pins }) =>
    pins.some((pin) => isOurs(pin) && wanted(pin)),
  );
}

/** Each step changes the files that later pins are found in, so the groups are listed anew after it. */
export async function forEachGroup(
  way: Way,
  wanted: (pin: Pin) => boolean,
  visit: (group: PinGroup) => Promise<void>,
): Promise<void> {
  const total = (await listPinGroups(way, wanted)).length;
  for (let index = 0; index < total; index++) {
    const pinGroup = (await listPinGroups(way, wanted))[index];
    if (pinGroup) await visit(pinGroup);
  }
}

/** Returns the reason when a lookup fails, or needs what this run lacks. */
export async function tryLookup<T extends object | undefined>(
  way: Way,
  name: string,
  work: Promise<T>,
): Promise<T | string> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof InputError || error instanceof LookupSkip)) throw error;
    const reason = messageOf(error);
    way.skipped.push({ name, reason, code: error instanceof LookupSkip ? error.code : "download-failed" });
    way.lookupFailed ||= error instanceof InputError;
    return reason;
  }
}

async function lookUpShortfall(way: Way, written: PinGroup, need: Need): Promise<Shortfall | undefined> {
  const lookup = await lookUpIn(way);
  const members = await lookUpMembers(written, lookup.catalog);
  const pinGroup = describeGroup(members.map(({ pin }) => pin));
  const objection = need.lack(members);
  const lack = await objection(pinGroup.oldest.version);
  if (!lack) return undefined;
  const policy = policyFor(lookup.config?.settings.updates?.rules ?? [], pinGroup.pins.flatMap(namesOf));
  if (policy.ignore === true)
    return { pinGroup, lack, move: undefined, obstacle: "a rule in updates.rules ignores it" };
  const { moves, held } = await assess(written, policy, lookup, { objection, prefer: need.prefer });
  const [first] = held;
  const obstacle = first
    ? `${first.version.text} would do, but ${first.reason}`
    : "no published version supports both minors";
  return { pinGroup, lack, move: moves[0], obstacle };
}

/** Undefined when the pin needs nothing, or when a failed lookup leaves that open. */
export async function findShortfall(way: Way, pinGroup: PinGroup, need: Need): Promise<Shortfall | undefined> {
  const found = await tryLookup(way, pinGroup.name, lookUpShortfall(way, pinGroup, need));
  return typeof found === "string" ? undefined : found;
}

/** For a need that our tables decide, so that a pin which meets it costs no lookup. */
export async function findTabledShortfall(
  way: Way,
  pinGroup: PinGroup,
  lackOf: (version: string) => string | undefined,
  prefer: Need["prefer"] = "oldest",
): Promise<Shortfall | undefined> {
  const lack = lackOf(pinGroup.oldest.version.text);
  if (!lack && !pinGroup.pins.some(({ range }) => range)) return undefined;
  const need: Need = { prefer, lack: () => (version) => lackOf(version.text) };
  const found = await tryLookup(way, pinGroup.name, lookUpShortfall(way, pinGroup, need));
  if (typeof found !== "string") return found;
  // Only a lookup tells which version a range gives.
  return lack && !pinGroup.oldest.range ? { pinGroup, lack, move: undefined, obstacle: found } : undefined;
}

/** `least` is the version that our tables name, for a step that cannot be written. */
export function describeShortfall({ pinGroup, lack, move, obstacle }: Shortfall, least?: string): PlannedStep {
  const { type, version } = pinGroup.oldest;
  const users = unique(pinGroup.pins.flatMap((pin) => pin.users));
  const inTerraform = pinGroup.pins.some(({ file }) => isTerraformFile(file));
  const clusters = unique(pinGroup.pins.flatMap((pin) => pin.clusters.map(({ name }) => name)));
  const sharing = clusters.length > 1 ? `; ${clusters.join(" and ")} share this version, so it moves in each` : "";
  return {
    step: {
      type,
      name: pinGroup.name,
      from: version.text,
      to: move?.to.text ?? least ?? null,
      reason: (type === "ami" ? `${lack} (${users.join(", ")})` : lack) + sharing,
      appliedBy: inTerraform ? "terraform" : "flux",
    },
    work: move && { edits: move.pins.flatMap(({ edits }) => edits), changes: move.changes, notes: move.notes },
    stuck: move ? undefined : obstacle,
  };
}
