// An image's tag may be pushed again. A pin that holds a digest then follows it, and keeps its tag.
import { durationMs } from "../../model/config/duration";
import { placeOf, type Pin } from "../../repository/pins/pin";
import { editSlot } from "./choose/datasource";
import { readDigest } from "./choose/datasources";
import type { PinGroup } from "./choose/pin-groups";
import { listCounterparts, type History, type Predecessor } from "./choose/promote";
import type { Publishers } from "./choose/publishers";
import type { Move } from "./move";
import type { Change } from "./plan";

const spellReference = (tag: string, digest: string): string =>
  `${tag}@${digest.replace(/([\da-f]{12})[\da-f]+$/, "$1")}`;

export interface DigestMove extends Pick<Move, "to" | "pins" | "changes"> {
  digest: string;
}

export async function findDigestMove(
  { pins, oldest }: PinGroup,
  publishers: Publishers,
): Promise<DigestMove | undefined> {
  const moved: { pin: Pin; from: string; to: string; edit: ReturnType<typeof editSlot> }[] = [];
  for (const pin of pins.filter(({ type }) => type === "image")) {
    const digest = await readDigest(pin, pin.slot.text, publishers);
    if (!pin.digest || !digest || digest === pin.digest.text) continue;
    const [from, to] = [spellReference(pin.slot.text, pin.digest.text), spellReference(pin.slot.text, digest)];
    moved.push({ pin, from, to, edit: editSlot(pin.digest, digest) });
  }
  const [first] = moved;
  if (!first) return undefined;
  return {
    digest: first.edit.to,
    to: { ...oldest.version, text: first.to },
    // The tag's place comes first, since that is what tells one pin from another.
    pins: moved.map(({ pin, from, to, edit }) => {
      const tag = editSlot({ ...pin.slot, bare: false }, pin.slot.text);
      return { ...placeOf(pin), from, to, kind: "patch", edits: [tag, edit] };
    }),
    changes: moved.map(({ pin: { type, name, source, users }, from, to }): Change => {
      return { type, name, kind: "patch", from, to, repository: source.repository, users, releases: [], links: [] };
    }),
  };
}

/** Whether the predecessor has had this digest, without a break, for long enough. */
export async function hasProvenDigest(
  pinGroup: PinGroup,
  digest: string,
  { from, after }: Predecessor,
  history: History,
  now: number,
): Promise<boolean> {
  for (const { commit, time } of history.changes(from)) {
    const theirs = listCounterparts(pinGroup, await history.pinsAt(from, commit));
    if (!theirs.some((pin) => pin.digest?.text === digest)) return false;
    if (Math.max(now - time, 0) >= durationMs(after)) return true;
  }
  return false;
}
