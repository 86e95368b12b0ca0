import { unpackChart } from "../../remote/registry/archive";
import { parseAsHelm, parseValues } from "../flux/parse";
import { dig, listAt, put, textAt, type Data, type DataMap } from "../../base/data";
import { decode } from "../../base/encoding";
import { lazy } from "../../base/once";
import type { Chart } from "./model";

export type ChartFiles = ReadonlyMap<string, Buffer>;

export function textIn(files: ChartFiles, path: string): string {
  return decode(files.get(path) ?? Buffer.alloc(0)).text;
}

export const mapIn = (files: ChartFiles, path: string): DataMap => parseValues(textIn(files, path)) ?? {};

/** Charts of Helm 2's format keep them in a file of their own. */
export function dependenciesOf(files: ChartFiles): unknown[] {
  return ["Chart.yaml", "requirements.yaml"].flatMap((path) => listAt(mapIn(files, path), "dependencies"));
}

/** The charts in a chart's `charts/` folder, packed or not. */
export async function vendoredIn(files: ChartFiles): Promise<ChartFiles[]> {
  const folders = new Map<string, Map<string, Buffer>>();
  for (const [path, content] of files) {
    const [, name, inner] = /^charts\/([^/._][^/]*)(?:\/(.+))?$/s.exec(path) ?? [];
    if (!name) continue;
    if (inner) folders.set(name, (folders.get(name) ?? new Map<string, Buffer>()).set(inner, content));
    else if (name.endsWith(".tgz")) folders.set(name, await unpackChart(content, `the subchart ${name}`));
  }
  return [...folders.values()].filter((folder) => folder.has("Chart.yaml"));
}

function schemaIn(files: ChartFiles): Data | undefined {
  const text = textIn(files, "values.schema.json");
  try {
    return JSON.parse(text) as Data;
  } catch {
    return parseAsHelm(text) ?? undefined;
  }
}

const DEEPEST = 8;

export async function chartOf(files: ChartFiles, depth = 0): Promise<Chart> {
  const metadata = mapIn(files, "Chart.yaml");
  const subcharts: Record<string, Chart> = {};
  const vendored = depth < DEEPEST ? await vendoredIn(files) : [];
  const dependencies = vendored.length > 0 ? dependenciesOf(files) : [];
  for (const subchart of await Promise.all(vendored.map((inner) => chartOf(inner, depth + 1)))) {
    const declared = dependencies.filter((entry) => dig(entry, "name") === subchart.name);
    const keys = declared.map((entry) => textAt(entry, "alias") ?? subchart.name);
    for (const key of keys.length > 0 ? keys : [subchart.name]) put(subcharts, key, subchart);
  }
  const defaults = lazy(() => parseValues(textIn(files, "values.yaml")));
  return {
    name: textAt(metadata, "name") ?? "",
    version: typeof metadata.version === "number" ? String(metadata.version) : (textAt(metadata, "version") ?? ""),
    metadata,
    files,
    subcharts,
    schema: schemaIn(files),
    get defaults() {
      return defaults() ?? {};
    },
    hasUnreadDefaults: () => !defaults(),
  };
}

/** Says which values.yaml, of a chart or of its subcharts, we cannot read. */
export function describeUnreadDefaults(chart: Chart): string | undefined {
  if (chart.hasUnreadDefaults()) return `the values.yaml of chart ${chart.name} has YAML that we cannot read`;
  return Object.values(chart.subcharts).map(describeUnreadDefaults).find(Boolean);
}
