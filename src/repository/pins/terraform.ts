// The pins in a repository's Terraform.
import { posix } from "node:path";
import { groupBy, unique } from "../../base/data";
import type { Repository } from "../declared/repository";
import { isTerraformFile, moduleCalls, type Folder, type RootModule } from "../terraform";
import { readArguments } from "./arguments";
import { readModuleCall } from "./modules";
import { findProviderPins } from "./providers";
import { isUnmovable, type ClusterOf, type Pin, type Skip } from "./pin";

/** Many instances may take their version from one piece of text. */
function findArgumentPins(roots: RootModule[], clusterOf: ClusterOf, env: NodeJS.ProcessEnv): (Pin | Skip)[] {
  const readings = roots.flatMap((root) =>
    readArguments(root, env.AWS_REGION || env.AWS_DEFAULT_REGION).map((reading) => ({ ...reading, root: root.folder })),
  );
  const byPlace = groupBy(readings, ({ name, at, outcome }) =>
    JSON.stringify([name, at, isUnmovable(outcome) ? outcome.code : outcome.source]),
  );
  return [...byPlace.values()].map((same) => {
    const [{ type, name, at, outcome }] = same;
    const { file, line } = at;
    const [users, folders] = [unique(same.map(({ user }) => user)), unique(same.map(({ root }) => root))];
    const place = { type, name, cluster: clusterOf(file), file, line, users, roots: folders };
    return isUnmovable(outcome) ? { ...place, ...outcome } : { ...place, ...outcome, clusters: [] };
  });
}

function listUnread({ path, problems }: Folder, clusterOf: ClusterOf): Skip[] {
  return problems.map(({ file, line, message }) => ({
    type: "module",
    name: posix.basename(file),
    cluster: clusterOf(file),
    file,
    line,
    users: [],
    roots: [path],
    code: "unreadable",
    reason: message,
  }));
}

export async function findTerraformPins(repository: Repository, paths: string[]): Promise<(Pin | Skip)[]> {
  const wanted = new Set(paths.filter(isTerraformFile).map((path) => posix.dirname(path)));
  if (wanted.size === 0) return [];
  const clusterOf: ClusterOf = (file) => repository.ownerOf(file) ?? null;
  const folders = await repository.terraform.foldersIn((folder) => wanted.has(folder));
  const roots = await repository.terraform.rootsIn((folder) => wanted.has(folder));
  return [
    ...folders.flatMap(moduleCalls).flatMap((call) => readModuleCall(call, clusterOf) ?? []),
    ...(await findProviderPins(repository.run.tree, paths, folders, clusterOf)),
    ...findArgumentPins(roots, clusterOf, repository.run.env),
    ...folders.flatMap((folder) => listUnread(folder, clusterOf)),
  ];
}
