import { posix } from "node:path";
import { cleanPath } from "../flux/artifact";
import { preload, type Tree, isBelow } from "../../base/tree";
import { listAt, textAt } from "../../base/data";
import { dependenciesOf, mapIn, vendoredIn, type ChartFiles } from "./chart";

/** A chart's folder in the repository, with the `file://` dependencies that it does not vendor. */
export interface LocalChart {
  files: Map<string, Buffer>;
  /** What source-controller would download, and the folder that each belongs in. */
  remote: { folder: string; repository: string; name: string; version: string }[];
}

function filesIn(tree: Tree, folder: string): Map<string, Buffer> {
  const paths = tree.paths().filter((path) => isBelow(path, folder));
  preload(tree, paths);
  const start = folder === "." ? 0 : folder.length + 1;
  return new Map(paths.map((path) => [path.slice(start), tree.read(path) ?? Buffer.alloc(0)]));
}

function lockedVersion(files: ChartFiles, name: string): string | undefined {
  const locked = ["Chart.lock", "requirements.lock"].flatMap((path) => listAt(mapIn(files, path), "dependencies"));
  return textAt(
    locked.find((entry) => textAt(entry, "name") === name),
    "version",
  );
}

export async function localChart(tree: Tree, folder: string, above: string[] = []): Promise<LocalChart> {
  const files = filesIn(tree, folder);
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
    const inner = await localChart(tree, source, [...above, folder]);
    for (const [path, content] of inner.files) files.set(`charts/${name}/${path}`, content);
    chart.remote.push(...inner.remote.map((one) => ({ ...one, folder: `charts/${name}/${one.folder}` })));
  }
  return chart;
}
