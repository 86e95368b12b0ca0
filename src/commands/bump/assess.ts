// Looks one pin group up and decides what becomes of each of its pins.
import { durationMs } from "../../model/config/duration";
import type { Config } from "../../model/config/load";
import { located, type Located } from "../../base/located";
import { unique } from "../../base/data";
import type { Catalog } from "./choose/catalog";
import {
  ageObjection,
  choose,
  findStep,
  kubernetesObjection,
  promotionObjection,
  sharedObjection,
} from "./choose/choose";
import type { Aim, Choice, Member } from "./choose/choose";
import { describeGroup, type PinGroup } from "./choose/pin-groups";
import { karpenterNotes, karpenterObjections } from "./choose/karpenter";
import { listCounterparts, promotionOf, type History } from "./choose/promote";
import { mayAutomerge, ruleObjections, type Policy } from "./choose/rules";
import type { Inventory } from "../../repository/pins";
import { findDigestMove, hasProvenDigest } from "./digests";
import { spellOut, type Move } from "./move";
import type { Note } from "./plan";
import { listPrerequisites } from "./prerequisites";
import { compareVersions, successors, type Version } from "../../base/versions";
import type { Unmovable } from "../../repository/pins/pin";
import { isTerraformFile } from "../../repository/terraform";
import type { Publishers } from "./choose/publishers";
import { isOutsideRange, rangeObjection, resolveRange } from "./choose/ranges";
import type { UpdateKind } from "./choose/update-kind";
import { findDatasource } from "./choose/datasources";

export interface LookupContext {
  config: Config | undefined;
  inventory: Inventory;
  catalog: Catalog;
  publishers: Publishers;
  history: History;
  now: number;
  forPullRequests: boolean;
  writes: (kind: UpdateKind) => boolean;
}

export interface Assessment {
  moves: Move[];
  held: Choice["held"];
  /** A new digest for the same tag that is not offered. */
  heldDigest?: Choice["held"][number];
  warnings: Located[];
  /** Why none of its pins can be bumped. */
  skipped?: Unmovable;
  /** Another run may offer more, so an open pull request must stay. */
  unsure?: boolean;
}

/** As in Helm, a chart is deprecated when its newest version says so. */
async function isDeprecated({ pin, listing }: Member): Promise<boolean> {
  const newest =
    successors(pin.version, listing.versions)[0] ??
    listing.versions.find((one) => compareVersions(one, pin.version) === 0);
  // No decision rests on this, so a registry that will not say is no failure.
  const facts = newest && (await listing.facts(newest).catch(() => undefined));
  return facts?.deprecated === true;
}

const UNAPPLIED: Note = {
  level: "info",
  text: "Merging changes nothing in AWS until you plan and apply the Terraform.",
};

function listEffects({ pins }: PinGroup, to: Version): Note[] {
  const widened = pins.filter((pin) => isOutsideRange(pin, to));
  return [
    ...widened.map(({ name, slot }): Note => {
      return { level: "risk", text: `${name} ${to.text} lies outside "${slot.text}", so this widens the range.` };
    }),
    ...pins.flatMap((pin) => (pin.generated ? [] : (findDatasource(pin).listNotes?.(pin, to) ?? []))),
    ...(pins.some(({ file, lock }) => lock ?? isTerraformFile(file)) ? [UNAPPLIED] : []),
  ];
}

export function lookUpMembers({ pins }: PinGroup, catalog: Catalog): Promise<Member[]> {
  return Promise.all(
    pins.map(async (pin): Promise<Member> => {
      const listing = await catalog(pin.source);
      return { pin: resolveRange(pin, listing.versions), listing };
    }),
  );
}

async function assessVersions(
  written: PinGroup,
  policy: Policy,
  setting: LookupContext,
  aim?: Aim,
): Promise<Assessment> {
  const { config, inventory, catalog, publishers, history, now, forPullRequests, writes } = setting;
  const members = await lookUpMembers(written, catalog);
  const pinGroup = describeGroup(members.map(({ pin }) => pin));

  const kubernetes = await inventory.listKubernetes(pinGroup.pins);
  const minimumAge = config?.settings.updates?.minimumReleaseAge;
  const { from, after } = config?.clusters.find(({ key }) => key === pinGroup.cluster)?.settings.promote ?? {};
  // An upgrade is promoted as a whole, not pin by pin.
  const promotion = from && !aim ? await promotionOf(pinGroup, { from, after }, inventory, history, now) : undefined;
  const { offers, held } = await choose(
    pinGroup,
    members,
    [
      ...ruleObjections(policy),
      promotionObjection(promotion),
      ...(kubernetes.length > 0 ? kubernetes : [undefined]).flatMap((minor) =>
        karpenterObjections(pinGroup, inventory, minor),
      ),
      sharedObjection(members),
      rangeObjection(pinGroup.pins),
      kubernetesObjection(members, kubernetes),
      ageObjection(members, minimumAge, now),
      ...pinGroup.pins.flatMap((pin) => findDatasource(pin).listObjections?.(pin, kubernetes, publishers) ?? []),
    ],
    aim,
  );

  const warnings: Located[] = [];
  for (const member of members) {
    if (member.pin.type !== "chart" || member.pin.generated || !(await isDeprecated(member))) continue;
    const { slot, name } = member.pin;
    warnings.push(located(slot, `chart ${name} is deprecated`, "Look for its successor in the chart's README."));
  }

  const checksAge = durationMs(minimumAge) > 0;
  const detail = { now, dates: checksAge || forPullRequests, notes: forPullRequests };
  const moves: Move[] = [];
  for (const to of offers) {
    const kind = findStep(pinGroup, to);
    const { pins, changes } = await spellOut(members, to, kind, { ...detail, rewrites: writes(kind) }, publishers);
    const needs = await listPrerequisites(pinGroup.pins, to.text, inventory);
    if (needs.length > 0) for (const pin of pins) pin.needs = needs;
    const undated = checksAge ? unique(changes.filter(({ created }) => !created).map(({ name }) => name)) : [];
    const notes: Note[] = [
      ...karpenterNotes(pinGroup, to.text, inventory),
      ...listEffects(pinGroup, to),
      ...warnings.map(({ message }): Note => ({ level: "risk", text: `The ${message}.` })),
      ...undated.map((name): Note => {
        const text = `The age of ${name} ${to.text} is unknown, so minimumReleaseAge (${minimumAge}) was not applied.`;
        return { level: "info", text };
      }),
    ];
    if (promotion) notes.push({ level: "info", text: `Promoted from ${from}, which had ${to.text} first.` });
    const automerge =
      mayAutomerge(policy, kind) && undated.length === 0 && notes.every(({ level }) => level !== "step");
    moves.push({ pinGroup, to, kind, pins, changes, notes, group: policy.group, automerge });
  }
  return { moves, held, warnings, unsure: promotion?.unsure };
}

async function assessDigest(
  pinGroup: PinGroup,
  policy: Policy,
  setting: LookupContext,
): Promise<Pick<Assessment, "moves" | "heldDigest">> {
  const { config, inventory, publishers, history, now } = setting;
  const found = await findDigestMove(pinGroup, publishers);
  if (!found) return { moves: [] };
  const { digest, ...move } = found;
  const { from, after } = config?.clusters.find(({ key }) => key === pinGroup.cluster)?.settings.promote ?? {};
  const theirs = listCounterparts(
    pinGroup,
    inventory.pins.filter((pin) => pin.cluster === from && pin.digest),
  );
  if (from && theirs.length > 0 && !(await hasProvenDigest(pinGroup, digest, { from, after }, history, now))) {
    const reason = `it is promoted from ${from}, which has not had this digest on the base branch${after ? ` for ${after}` : ""}`;
    return { moves: [], heldDigest: { version: move.to, reason } };
  }
  // A registry does not tell when a tag was pushed again.
  const automerge = mayAutomerge(policy, "patch") && durationMs(config?.settings.updates?.minimumReleaseAge) === 0;
  const notes: Note[] = [{ level: "info", text: "The tag stays, and now stands for another image." }];
  return { moves: [{ ...move, pinGroup, kind: "patch", notes, group: policy.group, automerge }] };
}

/** Rejects when a lookup fails: no pin of a pin group moves on a partial answer. */
export async function assess(
  pinGroup: PinGroup,
  policy: Policy,
  setting: LookupContext,
  aim?: Aim,
): Promise<Assessment> {
  const { type, source } = pinGroup.oldest;
  // A tag such as `latest` has no shape, and no successor.
  const isFloating = type === "image" && source.shape === undefined;
  const versions = isFloating
    ? { moves: [], held: [], warnings: [] }
    : await assessVersions(pinGroup, policy, setting, aim);
  if (type !== "image" || versions.moves.some(({ kind }) => kind !== "major")) return versions;
  const { moves, heldDigest } = await assessDigest(pinGroup, policy, setting);
  return { ...versions, moves: [...moves, ...versions.moves], heldDigest };
}
