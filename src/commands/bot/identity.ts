// Open pull requests hold these digests, so what goes into each of them must never change.
import { createHash } from "node:crypto";
import { unique } from "../../base/data";
import type { Update } from "../bump/plan";

export function computeDigest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** Identifies what an update edits, wherever in its files that now stands. */
export function identifyEdit({ pins, title }: Update): string {
  return computeDigest([
    title,
    pins.flatMap(({ edits }) => edits.map(({ file, from, to }) => `${file} ${from} ${to}`)).sort(),
  ]);
}

/** Identifies the versions on offer, which is what closing a pull request turns down. */
export function identifyOffer({ changes }: Update): string {
  return computeDigest(unique(changes.map(({ name, to }) => `${name} ${to}`)).sort());
}

/** Identifies each version on offer, since a group may come back with other members. */
export function identifyVersions({ changes }: Update): string[] {
  return unique(changes.map(({ name, to }) => computeDigest([name, to]).slice(0, 8))).sort();
}
