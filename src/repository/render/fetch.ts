import { readFileSync } from "node:fs";
import type { ChartSource, Release } from "../flux/model";
import { parseValues } from "../flux/parse";
import { DownloadError, ociChart, unpackChart, type Registry } from "../../remote/registry";
import type { Tree } from "../../base/tree";
import { mergeMaps, type DataMap } from "../../base/data";
import { textIn, type ChartFiles } from "./chart";
import { localChart } from "./local";
import { resolveVersion } from "./version";

async function archiveOf(registry: Registry, source: Exclude<ChartSource, { type: "local" }>): Promise<Buffer> {
  const oci = source.type === "oci" ? source : undefined;
  const chart = oci ? ociChart(oci.url, oci.insecure) : { repository: source.url, name: source.name };
  const pinned = oci?.digest ?? (oci?.tag ? oci.version : undefined);
  const version = pinned ?? (await resolveVersion(registry, chart, source.version, oci?.semverFilter));
  return readFileSync((await registry.archive(chart, version)).path);
}

export async function fetchChart(tree: Tree, registry: Registry, source: ChartSource): Promise<ChartFiles> {
  const packed = source.type === "local" ? tree.read(source.path) : await archiveOf(registry, source);
  if (packed || source.type !== "local") return unpackChart(packed ?? Buffer.alloc(0), `chart ${source.name}`);
  const { files, remote } = await localChart(tree, source.path);
  for (const { folder, version, ...chart } of remote) {
    const { path } = await registry.archive(chart, await resolveVersion(registry, chart, version));
    files.set(`${folder}/${chart.name}.tgz`, readFileSync(path));
  }
  return files;
}

/** source-controller merges `valuesFiles` and packs them in place of values.yaml. */
export function withValuesFiles(tree: Tree, release: Release, files: ChartFiles): ChartFiles {
  if (release.valuesFiles.length === 0) return files;
  let merged: DataMap = {};
  for (const path of release.valuesFiles) {
    // Beside a chart folder, the path starts at the top of the repository.
    const inTree = release.chart?.type === "local" && tree.size(release.chart.path) === undefined;
    const content = inTree ? tree.read(path) : files.get(path);
    if (!content && release.ignoreMissingValuesFiles) continue;
    const values = content && parseValues(textIn(new Map([[path, content]]), path));
    if (!values) {
      const message = `its values file ${path} ${content ? "is not a YAML map" : "does not exist"}`;
      throw new DownloadError("missing", message, "Correct the file, or `valuesFiles`.");
    }
    merged = mergeMaps(merged, values);
  }
  return new Map(files).set("values.yaml", Buffer.from(JSON.stringify(merged)));
}
