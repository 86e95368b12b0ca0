import { posix } from "node:path";
import { cleanPath, filesBelow, type Artifact } from "../flux/artifact";
import type { Release } from "../flux/model";
import { listAt, textAt } from "../../base/data";
import { dependenciesOf, mapIn, vendoredIn, type ChartFiles } from "./chart";

/** A chart's folder in git, with the `file://` dependencies that it does not vendor. */
export interface LocalChart {
  files: Map<string, Buffer>;
  /** What source-controller would download, and the folder that each belongs in. */
  remote: { folder: string; repository: string; name: string; version: string }[];
}

function filesIn(artifact: Artifact, folder: string): Map<string, Buffer> {
  const paths = filesBelow(artifact, folder);
  artifact.preload(paths);
  const start = folder === "." ? 0 : folder.length + 1;
  return new Map(paths.map((path) => [path.slice(start), artifact.read(path)]));
}

function lockedVersion(files: ChartFiles, name: string): string | undefined {
  const locked = ["Chart.lock", "requirements.lock"].flatMap((path) => listAt(mapIn(files, path), "dependencies"));
  return textAt(
    locked.find((entry) => textAt(entry, "name") === name),
    "version",
  );
}

export async function localChart(artifact: Artifact, folder: string, above: string[] = []): Promise<LocalChart> {
  const files = filesIn(artifact, folder);
  const chart: LocalChart = { files, remote: [] };
  const present = new Set((await vendoredIn(files)).map((inner) => mapIn(inner, "Chart.yaml").name));
  for (const entry of dependenciesOf(files)) {
    const [name, repository] = [textAt(entry, "name"), textAt(entry, "repository")];
    if (!name || !repository || present.has(name)) continue;
    present.add(name);
    if (!repository.startsWith("file://")) {
      const version = lockedVersion(files, name) ?? textAt(entry, "version") ?? "*";
      chart.remote.push({ folder: "charts", repository, name, version });
      continue;
    }
    const source = cleanPath(posix.join(folder, repository.slice("file://".length)));
    if (source === folder || above.includes(source)) continue;
    const inner = await localChart(artifact, source, [...above, folder]);
    for (const [path, content] of inner.files) files.set(`charts/${name}/${path}`, content);
    chart.remote.push(...inner.remote.map((one) => ({ ...one, folder: `charts/${name}/${one.folder}` })));
  }
  return chart;
}

/** All that a release's chart in git is made from, for telling whether it differs. */
export async function readChartContent({ chartFiles }: Release): Promise<Buffer | LocalChart | undefined> {
  if (!chartFiles) return undefined;
  const { artifact, path } = chartFiles;
  return artifact.isFile(path) ? artifact.read(path) : localChart(artifact, path);
}
