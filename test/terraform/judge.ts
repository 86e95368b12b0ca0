// The rules about nodes and Terraform, without the other families.
import { clusterRules } from "../../src/judge/rules/cluster";
import { karpenterTerraformRules } from "../../src/judge/rules/karpenter-terraform";
import { judgeState } from "../../src/judge/state";
import { createCollector } from "../../src/judge/subject/collect";
import { buildCluster } from "../../src/repository/built/cluster";
import { declareCluster } from "../../src/repository/declared/cluster";
import { TODAY } from "../check/cluster";
import { treeOf } from "../flux/manifests";
import type { Files } from "../support/repo";
import { repositoryOver } from "../support/runs";

/** The declared depth starts no program, but leaves out these kinds. */
const NEEDS_BUILD = /^kind: Service(Account)?$/m;

export async function judgeFiles(files: Files) {
  const repository = repositoryOver(treeOf(files), { offline: true, now: TODAY });
  const collector = createCollector(new Set());
  const read = Object.values(files).some((text) => NEEDS_BUILD.test(String(text))) ? buildCluster : declareCluster;
  for (const declared of repository.clusters()) {
    const state = { repository, declared, cluster: await read(repository, declared), renderings: [] };
    await judgeState(state, [clusterRules, karpenterTerraformRules], collector);
  }
  return collector.collected();
}
