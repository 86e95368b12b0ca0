// What is made from a secret cannot be found by its spelling. So the same thing is made again from a stand-in, and only
// what both results have is shown.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import { dig, isDataMap, type Data } from "../../base/data";
import type { Scalar } from "./credentials";
import { HIDDEN } from "./secrets";

/** The result is Base64 of letters, for the charts that decode it, and has no sign that any format would escape. */
function inventText(real: string, serial: number): string {
  const size = Buffer.byteLength(real);
  const letters = size >= 24 && size <= 40 ? 36 : 24;
  for (let attempt = 0; ; attempt++) {
    const bytes = createHash("sha512").update(`${serial} ${attempt}`).digest().subarray(0, letters);
    const text = Buffer.from(bytes.map((byte) => 97 + (byte % 26))).toString("base64");
    const differs = [0, 1, -1].every((at) => text.at(at)?.toLowerCase() !== real.at(at)?.toLowerCase());
    if (differs && /^\w+$/.test(text)) return text;
  }
}

/** A small number may count replicas or loops, so its stand-in is small too. */
function inventNumber(real: number): number {
  if (Math.abs(real) <= 999) return real === 0 ? 0 : real + 1;
  const digits = String(Math.trunc(Math.abs(real) % 1e15)).replace(/\d/g, (digit) => String((Number(digit) % 9) + 1));
  return Number(digits.length > 4 ? digits.slice(1) : `${digits}3`);
}

/** Equal secrets get equal stand-ins. A switch and an empty text stay, since they decide what renders and hold nothing. */
export function createStandIns(): <T extends Scalar>(real: T) => T {
  const serials = new Map<string, number>();
  function invent(real: Scalar): Scalar {
    if (typeof real === "number") return inventNumber(real);
    if (/^(?:|true|false|null)$/i.test(real)) return real;
    if (/^(?:0|[1-9]\d{0,4})$/.test(real)) return String(inventNumber(Number(real)));
    if (!serials.has(real)) serials.set(real, serials.size);
    return inventText(real, serials.get(real) ?? 0);
  }
  return <T extends Scalar>(real: T) => invent(real) as T;
}

/** A run of Base64 is one token, or its padding would tell a length. */
const TOKEN = /[A-Za-z\d][A-Za-z\d+/]{15,}=*|[A-Za-z\d]+|[^]/g;
/** Finding the shortest edit is quadratic in its length. */
const LONGEST_EDIT = 2000;

/** The result follows the stand-in's text, so that not even the real one's punctuation can shape it. */
function maskTokens(real: string, standIn: string): string {
  const parts = diffArrays(real.match(TOKEN) ?? [], standIn.match(TOKEN) ?? [], { maxEditLength: LONGEST_EDIT });
  const marked = parts?.map(({ added, removed, value }) => (removed ? "" : added ? "\0" : value.join(""))).join("");
  if (!marked?.includes("\0")) return (marked ?? "") + HIDDEN;
  return marked.replace(/\0(?:[^\w\n]?\0)*/g, HIDDEN);
}

export function maskText(real: string, standIn: string): string {
  if (real === standIn) return real;
  const parts = diffArrays(real.split("\n"), standIn.split("\n"), { maxEditLength: LONGEST_EDIT });
  if (!parts) return HIDDEN;
  const lines = parts.flatMap(({ added, removed, value }, index) => {
    if (removed) return parts[index + 1]?.added ? [] : [HIDDEN];
    if (!added) return value;
    const replaced = parts[index - 1];
    return replaced?.removed ? [maskTokens(replaced.value.join("\n"), value.join("\n"))] : [];
  });
  return lines.join("\n");
}

/** What `real` shares with the same data made from stand-ins. */
export function maskData(real: Data, standIn: unknown): Data {
  if (isDeepStrictEqual(real, standIn)) return real;
  if (typeof real === "string" && typeof standIn === "string") return maskText(real, standIn);
  if (Array.isArray(real) && Array.isArray(standIn)) {
    if (real.length === standIn.length) return real.map((item, index) => maskData(item, standIn[index]));
    const shared = real.filter((item) => standIn.some((other) => isDeepStrictEqual(item, other)));
    return shared.length < real.length ? [...shared, HIDDEN] : shared;
  }
  if (!isDataMap(real) || !isDataMap(standIn as Data)) return HIDDEN;
  return Object.fromEntries(
    Object.entries(real).map(([key, item]) => {
      const other = dig(standIn, key);
      return other === undefined ? [HIDDEN, HIDDEN] : [key, maskData(item, other)];
    }),
  );
}

/** The keys and scalars of `real` that are not at the same place in the data made from stand-ins. */
export function findDerived(real: Data, standIn: unknown): string[] {
  if (real === null || typeof real === "boolean" || real === standIn) return [];
  if (typeof real !== "object") return [String(real)];
  return Object.entries(real).flatMap(([key, item]) => {
    const other = dig(standIn, key);
    return [...(other === undefined && !Array.isArray(real) ? [key] : []), ...findDerived(item, other)];
  });
}
