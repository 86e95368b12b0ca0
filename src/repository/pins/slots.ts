// What the text in a slot pins.
import { readBoundedRange, type RangeDialect } from "../../base/ranges";
import { parseVersion, type VersionScheme } from "../../base/versions";
import type { Slot } from "../declared/kustomize/typed";
import type { QuotedText } from "../terraform";
import { isUnmovable, skipAs, sliceSlot, type Pin, type Unmovable } from "./pin";

export type SlotVersion = Pick<Pin, "version" | "slot" | "range">;

/** Why a setting's value is only known later, if it is. */
export function explainUnresolved(what: string, text: string): Unmovable | undefined {
  if (text.startsWith("ENC[")) return skipAs("not-editable", `the ${what} is encrypted with SOPS`);
  if (/\$[{(]/.test(text)) return skipAs("variable", `the ${what} comes from a variable: ${text}`);
  return /[{}]|<[<%]/.test(text) ? skipAs("variable", `the ${what} is a template's placeholder: ${text}`) : undefined;
}

export function explainUneditable(what: string, { offset, locked }: Slot): Unmovable | undefined {
  if (offset === undefined)
    return skipAs("not-editable", `the ${what} is not written in one piece, so it cannot be edited in place`);
  return locked === undefined ? undefined : skipAs("not-editable", locked);
}

export function explainUrlFault(url: string | undefined, scheme: RegExp): Unmovable | undefined {
  if (!url) return skipAs("no-source", "its source has no URL");
  // The URL is not repeated, since it may hold a password.
  const isValid = scheme.test(url) && URL.canParse(url);
  const unresolved = explainUnresolved("source's URL", url.replace(/\/\/[^/]*@/, "//"));
  return unresolved ?? (isValid ? undefined : skipAs("no-source", "its source's URL is not valid"));
}

const describeNonVersion = (text: string): Unmovable => skipAs("not-a-version", `"${text}" is not a version`);

/** The exact version in a slot and the text that holds it, or the reason why there is none to bump. */
export function readExactVersion(whole: Slot, scheme?: VersionScheme): SlotVersion | Unmovable {
  const slot = sliceSlot(whole, /^=\s*/.exec(whole.text)?.[0].length ?? 0);
  const version = parseVersion(slot.text, scheme);
  if (version) return explainUneditable("version", slot) ?? { version, slot };
  return explainUnresolved("version", whole.text) ?? describeNonVersion(whole.text);
}

const RANGE = /^[\s=]*[~^<>!*]|^v?\d+(\.\d+)?(\.[xX*])*$|^[xX]$|\d[\s,|]+\S/;

/** The same, for a field that also takes a range. */
export function readVersionOrRange(slot: Slot, range: RangeDialect): SlotVersion | Unmovable {
  const exact = readExactVersion(slot);
  if (!isUnmovable(exact) || exact.code !== "not-a-version" || !RANGE.test(slot.text)) return exact;
  const version = readBoundedRange(slot.text, range);
  if (!version) return skipAs("range", `"${slot.text}" is a range`);
  return explainUneditable("range", slot) ?? { version, slot, range };
}

/** A string in HCL, without the spaces around its text. */
export function findQuotedSlot({ value, start, end, at }: QuotedText): Slot {
  const offset = end - start === value.length ? start + value.search(/\S|$/) : undefined;
  return { ...at, text: value.trim(), offset, bare: false };
}
