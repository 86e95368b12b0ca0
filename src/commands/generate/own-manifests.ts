// The folders of manifests that apps name by `path`.
import { posix } from "node:path";
import { groupBy } from "../../base/data";
import { InputError, located, type Located, type Position } from "../../base/located";
import { isBelow, type Tree } from "../../base/tree";
import type { Cluster } from "../../model/cluster/model";
import { fluxRootOf, isPlainPath, kubernetesFolderOf, STATE_FOLDER } from "../../model/layout/paths";
import { record, type Decisions } from "./decisions";
import type { Remembered } from "./records";

const STARTER =
  "Flux applies every YAML file in this folder and below it, or what a `kustomization.yaml` here lists.\n";

interface OwnFolder {
  app: string;
  path: string;
  at: Position;
}

const listOwnFolders = (clusters: Cluster[]): OwnFolder[] =>
  clusters.flatMap(({ apps, at }) =>
    apps.flatMap((app) =>
      app.kind === "manifests" && !app.git ? { app: app.name, path: app.path, at: at(["apps", app.name, "path"]) } : [],
    ),
  );

/** `home` is the config's folder in the git repository. */
function judgeFolder({ path, at }: OwnFolder, clusters: Cluster[], tree: Tree, home: string): Located[] {
  const fromTop = posix.join(home, path);
  if (fromTop !== "." && !isPlainPath(fromTop)) {
    return [located(at, `${path} is outside what Flux reads of this repository`, "Write it from the config's folder.")];
  }
  const generated = [
    STATE_FOLDER,
    ...clusters.flatMap(({ key }) => [fluxRootOf(key), `${kubernetesFolderOf(key)}/apps`]),
  ];
  const overlap = generated
    .map((folder) => posix.join(home, folder))
    .find((folder) => fromTop === "." || isBelow(folder, fromTop) || isBelow(fromTop, folder));
  if (overlap) {
    const message = `${path} overlaps ${overlap}, which is generated, so Flux would apply those files twice`;
    return [located(at, message, "Give the manifests a folder of their own, such as apps/NAME.")];
  }
  const isFile = isPlainPath(path) && tree.paths().includes(path);
  return isFile ? [located(at, `${path} is a file, but Flux applies folders`, "Name the folder that holds it.")] : [];
}

/**
 * A new app's folder is started for it. One that has gone missing is not, since Flux fails on a missing folder but
 * takes an empty one as a reason to prune everything. `tree` holds every file.
 */
export function decideOwnFolders(
  decisions: Decisions,
  clusters: Cluster[],
  { tree, home, remembered }: { tree: Tree; home: string; remembered: Remembered },
): void {
  const byPath = [...groupBy(listOwnFolders(clusters), ({ path }) => path).values()];
  const faults = byPath.flatMap(([folder]) => judgeFolder(folder, clusters, tree, home));
  if (faults.length > 0) throw new InputError(faults);
  for (const users of byPath) {
    const [{ path, at }] = users;
    if (!isPlainPath(path) || tree.paths().some((file) => isBelow(file, path))) continue;
    const isNew = ![...remembered.keys()].some((id) => users.some(({ app }) => id.endsWith(`/apps/${app}`)));
    if (isNew) record(decisions, `${path}/README.md`, { action: "create", content: Buffer.from(STARTER) });
    const message = isNew ? `${path} is new, and has no manifests yet` : `there is no folder ${path}`;
    decisions.warnings.push(located(at, message, "Put the manifests there, or correct the path."));
  }
}
