// A chosen version, spelt out: the edits, the rows of the version table, and what the reviewer must know.
import { shown } from "../../remote/registry";
import { unique } from "../../base/data";
import { publishedAt } from "./choose/age";
import { spellingFor, type Member } from "./choose/choose";
import type { Published } from "./choose/catalog";
import type { PinGroup } from "./choose/pin-groups";
import { findDatasource } from "./choose/datasources";
import type { Slot } from "../../repository/declared/kustomize/typed";
import { placeOf } from "../../repository/pins/pin";
import type { Change, Note, PinUpdate, OfferedRelease, TextEdit } from "./plan";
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
}

function editOf({ file, offset = 0, text }: Slot, to: string): TextEdit {
  return { file, offset, from: text, to };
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
    kind: stepBetween(version, target, source.type),
    from: version.text,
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
): Promise<Pick<Move, "pins" | "changes">> {
  const pins: PinUpdate[] = [];
  const changes: Change[] = [];
  for (const member of members) {
    const { pin, listing } = member;
    const target = spellingFor(member, to);
    if (!target || compareVersions(pin.version, to) === 0) continue;
    const text = pin.isTag ? (target.listed.tag ?? target.text) : target.text;
    const edits = [editOf(pin.slot, text)];
    if (pin.digest) edits.push(editOf(pin.digest, await listing.digest(target)));
    pins.push({ ...placeOf(pin), from: pin.slot.text, to: text, kind, edits });
    changes.push(await changeOf(member, target, detail));
  }
  return { pins, changes };
}
