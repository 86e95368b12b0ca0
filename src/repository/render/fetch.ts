import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { ChartSource, KubeObject, Release } from "../flux/model";
import { parseValues } from "../flux/parse";
import { DownloadError, ociChart, unpackChart, type Registry } from "../../remote/registry";
import type { ChartArchive } from "../../remote/registry/chart";
import type { Artifact } from "../flux/artifact";
import { mergeMaps, type DataMap } from "../../base/data";
import { oncePerKey } from "../../base/once";
import { chartOf, textIn, type ChartFiles } from "./chart";
import { localChart } from "./local";
import type { Chart } from "./model";
import { resolveVersion } from "./version";

/** A chart that is ready for helm. All the releases that use it in one run share it. */
export interface LoadedChart {
  chart: Chart;
  /** The archive in the cache, when it holds exactly the chart's files. */
  archive?: string;
  /** The CRDs that it has rendered so far, by their text. */
  crds: Map<string, KubeObject[]>;
  warnings: string[];
}

/** Keyed by the run's registry client or by an artifact, so that the charts go when the run does. */
const loaded = new WeakMap<Registry | Artifact, ReturnType<typeof oncePerKey<Promise<LoadedChart>>>>();

function loadOnce(owner: Registry | Artifact, key: string, load: () => Promise<LoadedChart>): Promise<LoadedChart> {
  const once = loaded.get(owner) ?? oncePerKey<Promise<LoadedChart>>();
  loaded.set(owner, once);
  return once(key, load);
}

async function loadFiles(files: ChartFiles, warnings: string[] = []): Promise<LoadedChart> {
  return { chart: await chartOf(files), crds: new Map(), warnings };
}

/** helm applies `.helmignore` to the folder in which we hand it these files, and Flux does not apply it to an archive. */
async function loadPacked(packed: Buffer, name: string): Promise<LoadedChart> {
  const files = await unpackChart(packed, `chart ${name}`);
  files.delete(".helmignore");
  return loadFiles(files);
}

async function fetchArchive(
  registry: Registry,
  source: Exclude<ChartSource, { type: "local" }>,
): Promise<ChartArchive> {
  const oci = source.type === "oci" ? source : undefined;
  const chart = oci ? ociChart(oci.url, oci.insecure) : { repository: source.url, name: source.name };
  const pinned = oci?.digest ?? (oci?.tag ? oci.version : undefined);
  return registry.archive(chart, pinned ?? (await resolveVersion(registry, chart, source.version, oci?.semverFilter)));
}

async function loadLocal(registry: Registry, artifact: Artifact, place: string, name: string): Promise<LoadedChart> {
  if (artifact.isFile(place)) return loadPacked(artifact.read(place), name);
  const { files, remote } = await localChart(artifact, place);
  const warnings: string[] = [];
  for (const { folder, version, ...chart } of remote) {
    const { path, warning } = await registry.archive(chart, await resolveVersion(registry, chart, version));
    // Flux adds these after it has applied `.helmignore`, which often lists `*.tgz`.
    for (const [inner, content] of await unpackChart(readFileSync(path), `chart ${chart.name}`)) {
      files.set(`${folder}/${chart.name}/${inner}`, content);
    }
    if (warning) warnings.push(warning);
  }
  return loadFiles(files, warnings);
}

async function loadSource(registry: Registry, { chartFiles }: Release, source: ChartSource): Promise<LoadedChart> {
  if (source.type === "local") {
    if (!chartFiles) throw new Error(`the chart ${source.path} has no source`);
    const { artifact, path } = chartFiles;
    return loadOnce(artifact, path, () => loadLocal(registry, artifact, path, source.name));
  }
  const { path, digest, warning } = await fetchArchive(registry, source);
  const shared = await loadOnce(registry, digest, () => loadPacked(readFileSync(path), source.name));
  return { ...shared, archive: resolve(path), warnings: warning ? [warning] : [] };
}

/** Rejects with a DownloadError. */
export async function loadChart(registry: Registry, release: Release, source: ChartSource): Promise<LoadedChart> {
  const found = await loadSource(registry, release, source);
  if (release.valuesFiles.length === 0) return found;
  // source-controller packs the merged files in place of values.yaml.
  const defaults = mergeValuesFiles(release, found.chart.files);
  const files = new Map(found.chart.files).set("values.yaml", Buffer.from(JSON.stringify(defaults)));
  const { name, version, metadata, schema, subcharts } = found.chart;
  const hasUnreadDefaults = (): boolean => false;
  const chart = { name, version, metadata, schema, subcharts, files, defaults, hasUnreadDefaults };
  return { ...found, archive: undefined, chart };
}

function mergeValuesFiles(release: Release, files: ChartFiles): DataMap {
  let merged: DataMap = {};
  const { chartFiles } = release;
  // Beside a chart folder, a path starts at the top of the source.
  const source = chartFiles && !chartFiles.artifact.isFile(chartFiles.path) ? chartFiles.artifact : undefined;
  for (const path of release.valuesFiles) {
    const content = source ? (source.isFile(path) ? source.read(path) : undefined) : files.get(path);
    if (!content && release.ignoreMissingValuesFiles) continue;
    const values = content && parseValues(textIn(new Map([[path, content]]), path));
    if (!values) {
      const message = `its values file ${path} ${content ? "is not a YAML map" : "does not exist"}`;
      throw new DownloadError("missing", message, "Correct the file, or `valuesFiles`.");
    }
    merged = mergeMaps(merged, values);
  }
  return merged;
}
