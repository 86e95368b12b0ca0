// A chosen version, spelt out: the edits, the rows of the version table, and what the reviewer must know.
import { shown } from "../../remote/registry";
import { unique } from "../../base/data";
import { publishedAt } from "./choose/age";
import { spellingFor, type Member } from "./choose/choose";
import type { Published } from "./choose/catalog";
import type { PinGroup } from "./choose/pin-groups";
import { findDatasource, readDigest } from "./choose/datasources";
import { editSlot } from "./choose/datasource";
import { sealLine, unsealLine } from "../../model/layout/bases";
import { widenRange } from "../../base/ranges";
import type { Publishers } from "./choose/publishers";
import { isInsideRange } from "./choose/ranges";
import { placeOf, type Pin } from "../../repository/pins/pin";
import type { Change, Note, PinUpdate, OfferedRelease } from "./plan";
import { compareVersions, successors, type Version } from "../../base/versions";
import { stepBetween, type UpdateKind } from "./choose/update-kind";

/** One pin group going to one version. */
export interface Move {
  pinGroup: PinGroup;
  to: Version;
  kind: UpdateKind;
  pins: PinUpdate[];
  changes: Change[];
  notes: Note[];
  group: string | undefined;
  automerge: boolean;
}

export interface Detail {
  now: number;
  /** Read dates, even where that costs requests. */
  dates: boolean;
  /** Read links and annotations too. */
  notes: boolean;
  /** Make the edits that need a program or a download. Without it, they hold only the version's text. */
  rewrites: boolean;
}

function spellTarget(pin: Pin, target: Published): string {
  if (pin.range) return widenRange(pin.slot.text, pin.range, target) ?? pin.slot.text;
  if (pin.isTag) return target.listed.tag ?? target.text;
  return findDatasource(pin).hasOptionalV && !pin.slot.text.startsWith("v")
    ? target.text.replace(/^v/, "")
    : target.text;
}

async function changeOf({ pin, listing }: Member, target: Published, detail: Detail): Promise<Change> {
  const { source, version, name, users } = pin;
  const datasource = findDatasource(pin);
  const facts = detail.dates ? await listing.facts(target) : target.listed;
  const details = detail.notes ? await listing.details(target) : {};
  const time = publishedAt(facts.created, detail.now);
  const upToTarget = detail.notes ? listing.versions.filter((one) => compareVersions(one, target) <= 0) : [];
  const releases: OfferedRelease[] = [];
  for (const one of successors(version, upToTarget).reverse()) {
    // In an OCI registry every version's annotations would cost two requests.
    const { annotations, appVersion } =
      one.text === target.text ? details : datasource.listsOnlyNames?.(source) ? {} : await listing.details(one);
    releases.push({ version: one.text, appVersion, created: one.listed.created, annotations });
  }
  return {
    type: source.type,
    name,
    kind: pin.range ? "major" : stepBetween(version, target, source.type),
    from: pin.range ? pin.slot.text : version.text,
    to: target.text,
    repository: shown(source.repository),
    users,
    releases,
    created: time === undefined ? undefined : new Date(time).toISOString(),
    links: unique([
      ...(details.sources ?? []),
      ...(details.home ? [details.home] : []),
      ...(datasource.listLinks?.(source) ?? []),
    ]),
  };
}

export async function spellOut(
  members: Member[],
  to: Version,
  kind: UpdateKind,
  detail: Detail,
  publishers: Publishers,
): Promise<Pick<Move, "pins" | "changes">> {
  const pins: PinUpdate[] = [];
  const changes: Change[] = [];
  const all = members.map(({ pin }) => pin);
  for (const member of members) {
    const { pin } = member;
    const target = spellingFor(member, to);
    if (!target || isInsideRange(pin, to) || compareVersions(pin.version, to) === 0) continue;
    const datasource = findDatasource(pin);
    const text = spellTarget(pin, target);
    const rewritten = detail.rewrites ? await datasource.rewrite?.(pin, target, publishers, all) : undefined;
    const edits = rewritten ?? [editSlot(pin.slot, text)];
    const digest = await readDigest(pin, text, publishers);
    if (pin.digest && digest) edits.push(editSlot(pin.digest, digest));
    const { baseLine } = pin;
    if (baseLine) edits.push(editSlot(baseLine, sealLine(unsealLine(baseLine.text).replace(pin.slot.text, text))));
    pins.push({ ...placeOf(pin), from: pin.slot.text, to: text, kind, edits });
    changes.push(await changeOf(member, target, detail));
  }
  return { pins, changes };
}
