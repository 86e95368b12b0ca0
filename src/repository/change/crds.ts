import { isDeepStrictEqual } from "node:util";
import { dig, isRecord, listAt, mapAt, textAt, type DataMap } from "../../base/data";
import type { CrdChange } from "./model";
import { pairsOf } from "./pairs";

type Summary = Pick<CrdChange, "summary" | "breaking">;
type Note = [breaking: boolean, text: string];

interface Field {
  path: string;
  parent: string | undefined;
  required: boolean;
  schema: unknown;
}

function fieldsOf(schema: unknown, path = "", parent?: string, required = false): Field[] {
  if (!isRecord(schema)) return [];
  const named = Object.entries(mapAt(schema, "properties")).flatMap(([name, inner]) =>
    fieldsOf(inner, path ? `${path}.${name}` : name, path, listAt(schema, "required").includes(name)),
  );
  const items = fieldsOf(schema.items, `${path}[]`, path);
  return [
    { path, parent, required, schema },
    ...named,
    ...items,
    ...fieldsOf(schema.additionalProperties, `${path}.*`, path),
  ];
}

const MOST_NAMED = 12;

function named(items: string[]): string {
  const rest = items.length - MOST_NAMED;
  return items.slice(0, MOST_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

const LIMITS = /^(?:m(?:in|ax)[A-Za-z]+|exclusiveM\w+|pattern|format|nullable|(?:any|one|all)Of|x-kubernetes-.*)$/;
const limitsOf = (schema: unknown): object =>
  Object.fromEntries(Object.entries(mapAt(schema)).filter(([key]) => LIMITS.test(key)));

function lostValues(old: unknown, now: unknown): boolean {
  const [before, after] = [listAt(old, "enum"), listAt(now, "enum")];
  return after.length > 0 && (before.length === 0 || before.some((value) => !after.includes(value)));
}

function schemaNotes(before: unknown, after: unknown): Note[] {
  const pairs = pairsOf(fieldsOf(before), fieldsOf(after), ({ path }) => path);
  const kept = pairs.flatMap(([old, now]) => (old && now ? [{ old, now }] : []));
  const keptPaths = new Set<string | undefined>(kept.map(({ now }) => now.path));
  // Only the outermost of the fields that came or went.
  const added = pairs.flatMap(([old, now]) => (now && !old && keptPaths.has(now.parent) ? now : []));
  const removed = pairs.flatMap(([old, now]) => (old && !now && keptPaths.has(old.parent) ? old : []));
  const where = (test: (old: Field, now: Field) => boolean): Field[] =>
    kept.flatMap(({ old, now }) => (test(old, now) ? now : []));
  const differing = (key: string): Field[] =>
    where((old, now) => !isDeepStrictEqual(dig(old.schema, key), dig(now.schema, key)));
  const required = [...added.filter((field) => field.required), ...where((old, now) => now.required && !old.required)];
  const narrowed = where((old, now) => lostValues(old.schema, now.schema));
  const groups: [boolean, string, Field[]][] = [
    [true, "removes", removed],
    [true, "changes the type of", differing("type")],
    [true, "now requires", required.filter(({ schema }) => dig(schema, "default") === undefined)],
    [true, "allows fewer values for", narrowed],
    [false, "adds", added],
    [false, "allows more values for", differing("enum").filter((field) => !narrowed.includes(field))],
    [false, "no longer requires", where((old, now) => old.required && !now.required)],
    [false, "changes the default of", differing("default")],
    [
      false,
      "changes the validation of",
      where((old, now) => !isDeepStrictEqual(limitsOf(old.schema), limitsOf(now.schema))),
    ],
  ];
  return groups
    .filter(([, , fields]) => fields.length > 0)
    .map(([breaking, verb, fields]) => [breaking, `${verb} ${named(fields.map(({ path }) => path || "the object"))}`]);
}

const nameOf = (version: unknown): string => textAt(version, "name") ?? "";
const versionsOf = (crd: DataMap): unknown[] => listAt(crd, "spec", "versions");
const servedBy = (crd: DataMap): unknown[] => versionsOf(crd).filter((version) => dig(version, "served") !== false);

function versionNotes(before: DataMap, after: DataMap): Note[] {
  return pairsOf(servedBy(before), servedBy(after), nameOf).flatMap(([old, now]): Note[] => {
    const name = nameOf(now ?? old);
    if (!old || !now) return [old ? [true, `no longer serves ${name}`] : [false, `now serves ${name}`]];
    const notes = schemaNotes(dig(old, "schema", "openAPIV3Schema"), dig(now, "schema", "openAPIV3Schema"));
    if (dig(now, "deprecated") === true && dig(old, "deprecated") !== true) notes.push([false, "is deprecated"]);
    return notes.map(([breaking, text]) => [breaking, `${name} ${text}`]);
  });
}

const SETTINGS: [label: string, breaking: boolean, read: (crd: DataMap) => string][] = [
  ["scope", true, (crd) => textAt(crd, "spec", "scope") ?? ""],
  ["storage version", false, (crd) => nameOf(versionsOf(crd).find((version) => dig(version, "storage") === true))],
  ["conversion", false, (crd) => textAt(crd, "spec", "conversion", "strategy") ?? "None"],
  ["resource policy", false, (crd) => textAt(crd, "metadata", "annotations", "helm.sh/resource-policy") ?? "none"],
];

/** What a change to a CRD means for the objects of its kind. */
export function summarizeCrd(before: DataMap | undefined, after: DataMap | undefined): Summary {
  if (!after) return { summary: ["deleting a CRD deletes every object of its kind"], breaking: true };
  if (!before)
    return { summary: [`serves ${servedBy(after).map(nameOf).join(", ") || "no version"}`], breaking: false };
  const notes = SETTINGS.filter(([, , read]) => read(before) !== read(after))
    .map(([label, breaking, read]): Note => [breaking, `${label} changes from ${read(before)} to ${read(after)}`])
    .concat(versionNotes(before, after));
  const summary = notes.length > 0 ? notes.map(([, text]) => text) : ["no served version or field changes"];
  return { summary, breaking: notes.some(([breaking]) => breaking) };
}
