// What a field or a choice that a schema lacks was meant to be.
import { distance } from "fastest-levenshtein";
import { isRecord, mapAt, type KeyPath } from "../../base/data";
import { fold, nearest } from "../../base/nearest";
import { spellPath, type Violation } from "./violation";

/** Stricter than `nearest`, since a new field often extends an old one's name. */
export function isSlip(typed: string, meant: string | undefined): boolean {
  return meant !== undefined && distance(fold(typed), fold(meant)) <= (meant.length > 4 ? 2 : 1);
}

/** A map, with the schema that it has to follow. */
export interface Holder {
  schema: unknown;
  path: KeyPath;
  parent: Holder | undefined;
}

/** A pod's field that is written in a Deployment's spec lies this far above its place. */
const DEEPEST_SEARCH = 2;

function findBelow(start: Holder, key: string): KeyPath | undefined {
  let level: Pick<Holder, "schema" | "path">[] = [start];
  for (let depth = 0; depth < DEEPEST_SEARCH; depth++) {
    level = level.flatMap(({ schema, path }) =>
      Object.entries(mapAt(schema, "properties")).map(([name, field]) =>
        isRecord(field) && field.items
          ? { schema: field.items, path: [...path, name, 0] }
          : { schema: field, path: [...path, name] },
      ),
    );
    const home = level.find(({ schema }) => Object.hasOwn(mapAt(schema, "properties"), key));
    if (home) return home.path;
  }
  return undefined;
}

/** The map nearby that has a field of this name, as after a slip of indentation. */
function findHome(holder: Holder, key: string): KeyPath | undefined {
  const above = [holder.parent, holder.parent?.parent];
  return above.find((one) => Object.hasOwn(mapAt(one?.schema, "properties"), key))?.path ?? findBelow(holder, key);
}

export function explainUnknownField(holder: Holder, key: string): Violation {
  const meant = nearest(key, Object.keys(mapAt(holder.schema, "properties")));
  const home = isSlip(key, meant) ? undefined : findHome(holder, key);
  const guess = meant ? `Did you mean "${meant}"?` : "Remove it, or pin a version that has it.";
  return {
    path: [...holder.path, key],
    problem: "is not a known field",
    fix: home ? `It belongs ${home.length > 0 ? `under ${spellPath(home)}` : "at the top of the object"}.` : guess,
    unknownField: true,
    onlyWhenApplied: true,
    mayBeNewer: !home && !isSlip(key, meant),
  };
}

export function explainChoice(value: unknown, choices: unknown[], path: KeyPath): Violation {
  const allowed = choices.map(String);
  const meant = typeof value === "string" ? nearest(value, allowed) : undefined;
  return {
    path,
    problem: `must be one of ${allowed.join(", ")}`,
    fix: meant && `Did you mean "${meant}"?`,
    mayBeNewer: typeof value === "string" && !isSlip(value, meant),
  };
}
