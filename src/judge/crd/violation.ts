import type { KeyPath } from "../../base/data";

export interface Violation {
  path: KeyPath;
  /** What is wrong, to follow the field's name. */
  problem: string;
  fix?: string;
  /** The key is at fault, not its value. */
  unknownField?: boolean;
  /** Server-side apply refuses it. A plain create drops the field, or lets it pass. */
  onlyWhenApplied?: boolean;
  /** It is a field or a choice that looks like no slip, so a later version of the schema may have it. */
  mayBeNewer?: boolean;
  /** It is a lack, which an object that is merged into another may leave to that one. */
  isLack?: boolean;
}

export interface NotRun {
  /** The CEL rule; undefined for a `pattern`. */
  rule?: string;
  reason: string;
}

export interface Validation {
  violations: Violation[];
  notRun: NotRun[];
}

/** A rule that no schema holds. Its paths start at the value. */
export type ValueCheck = (value: unknown) => Iterable<Violation>;

export const missingField = (path: KeyPath, fix = "Add it."): Violation => ({
  path,
  problem: "is required",
  fix,
  isLack: true,
});

export const spellPath = (path: KeyPath): string =>
  path.map((key, i) => (typeof key === "number" ? `[${key}]` : i > 0 ? `.${key}` : key)).join("");
