// Runs the rules on one state of one cluster.
import type { DeclaredCluster, Repository } from "../repository/declared/repository";
import type { FluxCluster } from "../repository/flux/model";
import type { Rendering } from "../repository/render/model";
import type { Collector } from "./subject/collect";
import type { Rules } from "./subject/rule";
import { reportRendering } from "./subject/renderings";
import { excuseUnknownVariables } from "./subject/unread";

export interface ClusterState {
  repository: Repository;
  declared: DeclaredCluster;
  cluster: FluxCluster;
  /** No rule guesses at a release that has none. */
  renderings: Rendering[];
}

export async function judgeState(state: ClusterState, families: Rules[], collector: Collector): Promise<void> {
  const { repository, declared, cluster, renderings } = state;
  const report = excuseUnknownVariables(collector.reportFor(cluster.name), cluster);
  for (const rendering of renderings) {
    reportRendering(rendering, report);
    if (rendering.ok) collector.conceal(rendering.secrets ?? []);
  }
  const { found: terraform } = await declared.terraform();
  const rendered = renderings.filter((rendering) => rendering.ok);
  const subject = { repository, declared, cluster, terraform, rendered, offline: repository.run.remotes.offline };
  for (const rules of families) await rules(subject, report);
}
