import type { Chart } from "../../repository/render/model";
import { dig, isRecord, listAt, mapAt, textAt, unique } from "../../base/data";
import { nearest } from "../../base/nearest";
import { referencesIn, type References } from "./references";

export interface UnknownValue {
  path: string[];
  /** The dotted keys that were most likely meant. */
  meant: string[];
}

/** One chart's view of a map of values. A subchart's values are seen by its parent too. */
interface View {
  chart: Chart;
  references: References;
  path: string[];
  schemas: unknown[];
}

/** Kubernetes maps, which charts pass on as they are whatever their defaults hold. */
const FREE_FORM = /(?:labels|annotations|selector|resources|securityContext|affinity|env)$/i;
/** Keys that only hold a YAML anchor. */
const ANCHOR_HOLDER = /^(?:x-|[._])/;

function strings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(strings) : [];
}

/** A schema with everything that it refers to or combines. */
function expanded(schema: unknown, root: unknown, seen = new Set<unknown>()): unknown[] {
  if (!isRecord(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const ref = textAt(schema, "$ref");
  const target = ref?.startsWith("#") ? dig(root, ...ref.split("/").slice(1)) : undefined;
  // What a schema in another file allows is unknown, so it allows anything.
  const referred = ref === undefined ? [] : [target ?? { additionalProperties: {} }];
  const combined = ["allOf", "anyOf", "oneOf"].flatMap((key) => listAt(schema, key));
  return [schema, ...[...referred, ...combined, schema.then, schema.else].flatMap((one) => expanded(one, root, seen))];
}

/** Any file may be run through `tpl`, and a library chart's templates read the values of the chart that uses it. */
function templatesOf({ files, subcharts }: Chart): string[] {
  const own = [...files].filter(
    ([path, bytes]) => !/^(charts|crds|ci)\/|^[^/]*\.md$/.test(path) && bytes.includes("{{"),
  );
  const libraries = Object.values(subcharts).filter(({ metadata }) => metadata.type === "library");
  return [...own.map(([, bytes]) => bytes.toString()), ...libraries.flatMap(templatesOf)];
}

function viewOf(chart: Chart, values: unknown): View {
  // Values may be templates themselves, and a dependency's condition is a value that no template reads.
  const conditions = listAt(chart.metadata, "dependencies")
    .flatMap((dependency) => textAt(dependency, "condition")?.split(",") ?? [])
    .map((condition) => condition.trim().split("."));
  const references = referencesIn([...templatesOf(chart), ...strings(chart.defaults), ...strings(values)]);
  for (const keys of conditions) keys.forEach((_, i) => references.named.add(keys.slice(0, i + 1).join(".")));
  return { chart, references, path: [], schemas: expanded(chart.schema, chart.schema) };
}

function keysOf({ chart, references, path, schemas }: View): string[] {
  const subcharts = Object.keys(chart.subcharts);
  const prefix = path.map((key) => `${key}.`).join("");
  const below = [...references.named].flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
  return [
    ...Object.keys(mapAt(chart.defaults, ...path)),
    ...schemas.flatMap((schema) => Object.keys(mapAt(schema, "properties"))),
    ...below.filter((name) => !name.includes(".")),
    ...(path.length === 0 ? ["global", ...(subcharts.length > 0 ? ["tags"] : []), ...subcharts] : []),
  ];
}

function takesAnyKey({ chart, references, path, schemas }: View): boolean {
  const defaults = dig(chart.defaults, ...path);
  return (
    references.whole.has(path.join(".")) ||
    schemas.some((schema) => isRecord(dig(schema, "additionalProperties")) || dig(schema, "patternProperties")) ||
    (path.length === 1 && path[0] === "global") ||
    (path.length > 0 &&
      !Object.hasOwn(chart.subcharts, path.join(".")) &&
      isRecord(defaults) &&
      Object.keys(defaults).length === 0)
  );
}

function enter(view: View, key: string, values: unknown): View[] {
  const schemas = view.schemas.flatMap((schema) => expanded(dig(schema, "properties", key), view.chart.schema));
  const subchart =
    view.path.length === 0 && Object.hasOwn(view.chart.subcharts, key) ? view.chart.subcharts[key] : undefined;
  return [{ ...view, path: [...view.path, key], schemas }, ...(subchart ? [viewOf(subchart, values)] : [])];
}

/** Where the chart has a key of this very name, for a value that was put at the wrong level. */
function elsewhere(key: string, defaults: unknown, path: string[] = []): string[] {
  return Object.entries(isRecord(defaults) ? defaults : {}).flatMap(([name, inner]) =>
    name === key ? [[...path, name].join(".")] : elsewhere(key, inner, [...path, name]),
  );
}

/** The values that neither the chart's defaults, its schema nor its templates name. In doubt, a value is known. */
export function unknownValues(chart: Chart, values: unknown): UnknownValue[] {
  function walk(map: unknown, views: View[], path: string[]): UnknownValue[] {
    if (!isRecord(map) || views.some(takesAnyKey) || FREE_FORM.test(path.at(-1) ?? "")) return [];
    const known = unique(views.flatMap(keysOf));
    if (known.length === 0) return [];
    return Object.entries(map).flatMap(([key, value]) => {
      const inside = (): View[] => views.flatMap((view) => enter(view, key, value));
      if (known.includes(key)) return walk(value, inside(), [...path, key]);
      if (value === null || ANCHOR_HOLDER.test(key) || views.some((view) => view.references.words.has(key))) return [];
      const near = nearest(key, known);
      const meant = near ? [[...path, near].join(".")] : elsewhere(key, chart.defaults).slice(0, 3);
      return [{ path: [...path, key], meant }];
    });
  }
  return walk(values, [viewOf(chart, values)], []);
}
