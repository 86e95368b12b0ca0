// One cluster, in the repository as it is or as some steps would leave it.
import { InputError } from "../../base/located";
import { lazy } from "../../base/once";
import { editedTree } from "../../base/tree";
import { runOn, type Run } from "../../model/run";
import { readCluster } from "../../repository/cluster/cluster";
import type { DescribedGroup } from "../../model/cluster/node-set";
import { openRepository, type DeclaredCluster, type Repository } from "../../repository/declared/repository";
import { findPins, type Inventory } from "../../repository/pins";
import type { JournalStep } from "../../repository/write/journal";
import { editsFor, type TextEdit } from "../bump";
import { drift } from "../generate";

export interface UpgradeState {
  run: Run;
  repository: Repository;
  cluster: DeclaredCluster;
  inventory: () => Promise<Inventory>;
  groups: () => Promise<DescribedGroup[]>;
}

export function openState(run: Run, root: DeclaredCluster["root"]): UpgradeState {
  const repository = openRepository(run);
  const cluster = repository.clusterAt(root);
  return {
    run,
    repository,
    cluster,
    inventory: lazy(() => findPins(repository)),
    groups: lazy(async () => (await readCluster(repository, cluster, [])).nodeGroups),
  };
}

export function withEdits(state: UpgradeState, edits: TextEdit[]): UpgradeState {
  const { run, cluster } = state;
  if (edits.length === 0) return state;
  return openState(runOn(run, editedTree(run.tree, editsFor(run.tree, { pins: [{ edits }] }))), cluster.root);
}

/** For a version that cannot be edited, so that the rest of the way can still be judged. */
export const assumeKubernetes = ({ run, cluster }: UpgradeState, minor: string): UpgradeState =>
  openState({ ...run, assumedKubernetes: minor }, cluster.root);

/** What `generate` would write in this state, or why it would refuse. */
export async function planGenerate({ repository, run, cluster }: UpgradeState): Promise<JournalStep[] | InputError> {
  if (!run.config || !cluster.config) return [];
  try {
    return (await drift(repository, run.config)).steps;
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}
