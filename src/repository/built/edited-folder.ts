import { editedTree, EMPTY_TREE } from "../../base/tree";
import { offlineRun } from "../../model/run";
import { openRepository, type Repository } from "../declared/repository";
import { inputsOf } from "../flux/inputs";
import type { FluxCluster } from "../flux/model";
import { buildClusters } from "./cluster";

/** Builds one folder as if some of its files held other text. Only what that folder reads is looked at. */
export async function buildEditedFolder(
  { run, files }: Repository,
  folder: string,
  edits: Map<string, Buffer>,
): Promise<FluxCluster | undefined> {
  const read = [...inputsOf(files(), { folder }).files].map((path) => [path, files().read(path)] as const);
  const tree = editedTree(EMPTY_TREE, new Map([...read, ...edits]));
  const [built] = await buildClusters(openRepository({ ...offlineRun(run), tree, paths: [folder], clusters: [] }));
  return built;
}
