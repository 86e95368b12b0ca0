import type { Data } from "../../../base/data";
import type { Field } from "./field";

/** One setting of the config that is being written. */
export interface DraftSetting {
  path: string[];
  /** Undefined for a map that later settings fill. */
  value: Data | undefined;
  /** It is an item of the list at `path`. */
  item?: boolean;
  from?: Field;
  comment?: string;
  /** If our rules refuse it, it is left out and listed, and the import goes on. */
  optional?: boolean;
}

type Extras = Pick<DraftSetting, "comment" | "optional" | "item">;

/** A place in the cluster's settings. Each method takes the field that it is given. */
export interface Draft {
  /** `--existing`: the cluster is running, and no Terraform is written. */
  existing: boolean;
  within(...path: string[]): Draft;
  /** Does nothing for an undefined value. */
  set(key: string, value: Data | undefined, from?: Field, extras?: Extras): void;
  /** Starts an entry, such as a node group. */
  open(key: string, from: Field, extras?: Extras): Draft;
  text(key: string, from: Field, extras?: Extras): void;
  number(key: string, from: Field, extras?: Extras): void;
  flag(key: string, from: Field, extras?: Extras): void;
  list(key: string, from: Field, extras?: Extras): void;
  /** Labels or tags. */
  map(key: string, from: Field): void;
  /** Something that the user should know, told once. */
  note(text: string): void;
}

export const OPTIONAL: Extras = { optional: true };
export const DEFAULT_OF_EKSCTL: Extras = { comment: "eksctl's default" };

export function draftOf(settings: DraftSetting[], notes: Set<string>, existing: boolean, base: string[]): Draft {
  const draft: Draft = {
    existing,
    within: (...path) => draftOf(settings, notes, existing, [...base, ...path]),
    set(key, value, from, extras) {
      if (value === undefined) return;
      from?.take();
      settings.push({ path: [...base, key], value, from, ...extras });
    },
    open(key, from, extras) {
      from.take();
      settings.push({ path: [...base, key], value: undefined, from, ...extras });
      return draft.within(key);
    },
    text: (key, from, extras) => draft.set(key, from.text() || undefined, from, extras),
    number: (key, from, extras) => draft.set(key, from.number(), from, extras),
    flag: (key, from, extras) => draft.set(key, from.flag(), from, extras),
    list(key, from, extras) {
      for (const item of from.items()) draft.text(key, item, { ...extras, item: true });
    },
    map(key, from) {
      const inner = draft.within(key);
      for (const entry of from.entries()) inner.set(entry.key, entry.text() ?? "", entry, OPTIONAL);
    },
    note: (text) => void notes.add(text),
  };
  return draft;
}
