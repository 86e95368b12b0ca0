import { refusal, type InputError, type Position } from "../../../base/located";
import { dig, isDataMap, type Data, type KeyPath } from "../../../base/data";
import type { YamlDocument } from "../../../base/yaml";

/** What became of a field. One without a fate is listed as not carried over, so none can be lost by oversight. */
export type Fate = { taken: true } | { taken: false; reason: string };

/** A place in an eksctl file. Reading a field does not take it. */
export interface Field {
  /** Such as `managedNodeGroups[0].ssh`. */
  label: string;
  key: string;
  /** Undefined when it is absent or null. */
  value: Exclude<Data, null> | undefined;
  fate: Fate | undefined;
  at(): Position;
  /** eksctl ignores the case of its keys. */
  get(...keys: string[]): Field;
  /** The entries of a map or a list; nothing for a scalar. */
  children(): Field[];
  entries(): Field[];
  /** One scalar counts as a list of one. */
  items(): Field[];
  /** As typed, so that `1.30` and `true` stay text. */
  text(): string | undefined;
  number(): number | undefined;
  flag(): boolean | undefined;
  take(): void;
  leave(reason: string): void;
  refusal(message: string, fix: string): InputError;
}

function labelOf(path: KeyPath): string {
  const step = (key: string | number): string =>
    typeof key === "number" ? `[${key}]` : /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(step).join("").replace(/^\./, "") || "the file";
}

const CURLY = /^[“”‘’]|[“”‘’]$/;
const STRAIGHTEN = `Retype them as straight quotes (").`;

export function fieldOf(document: YamlDocument, path: KeyPath = []): Field {
  const value = (dig(document.value, ...path) ?? undefined) as Field["value"];
  let children: Field[] | undefined;
  const expected = (what: string, fix = "Correct it, and check its indentation."): InputError =>
    field.refusal(`must be ${what}`, fix);

  function childrenOf(): Field[] {
    const keys = Array.isArray(value) ? [...value.keys()] : isDataMap(value) ? Object.keys(value) : [];
    const curly = keys.find((key) => CURLY.test(String(key)));
    if (curly) throw refusal(`the key ${curly} has curly quotes`, STRAIGHTEN, document.keyAt([...path, curly]));
    return keys.map((key) => fieldOf(document, [...path, key]));
  }

  const field: Field = {
    label: labelOf(path),
    key: String(path.at(-1) ?? ""),
    value,
    fate: undefined,
    at: () => document.keyAt(path),
    get(...[key, ...rest]) {
      if (key === undefined) return field;
      const entries = field.entries();
      const found =
        entries.find((entry) => entry.key === key) ??
        entries.find((entry) => entry.key.toLowerCase() === key.toLowerCase());
      return (found ?? fieldOf(document, [...path, key])).get(...rest);
    },
    children: () => (children ??= childrenOf()),
    entries() {
      if (value !== undefined && !isDataMap(value)) throw expected("a map");
      return field.children();
    },
    items() {
      if (isDataMap(value)) throw expected("a list", "Start each item with a dash.");
      return (Array.isArray(value) ? field.children() : [field]).filter((item) => item.value !== undefined);
    },
    text() {
      if (typeof value === "object") throw expected("a single value");
      if (typeof value === "string" && /^[“”‘’].*[“”‘’]$/s.test(value))
        throw field.refusal("has curly quotes", STRAIGHTEN);
      return typeof value === "string" || value === undefined ? value : (document.sourceAt(path) ?? String(value));
    },
    number() {
      const text = field.text();
      if (text !== undefined && !/^\d{1,9}$/.test(text)) throw expected("a whole number");
      return text === undefined ? undefined : Number(text);
    },
    flag() {
      const text = field.text();
      if (text !== undefined && !/^(?:true|false|yes|no|on|off)$/i.test(text)) throw expected("true or false");
      return text === undefined ? undefined : /^(?:true|yes|on)$/i.test(text);
    },
    take: () => void (field.fate = { taken: true }),
    leave: (reason) => void (field.fate = { taken: false, reason }),
    refusal: (message, fix) => refusal(`${field.label} ${message}`, fix, document.at(path)),
  };
  return field;
}

export const textsOf = (field: Field): string[] => field.items().flatMap((item) => item.text() ?? []);

/** Takes a switch that is set to what we do anyway. */
export function takeIf(field: Field, ours: boolean): void {
  if (field.flag() === ours) field.take();
}
