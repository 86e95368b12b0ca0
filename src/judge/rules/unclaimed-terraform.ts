// The calls of the EKS module that are known to make none of the repository's clusters.
import type { DescribedCluster } from "../../model/cluster/node-set";
import { readTerraformGroups } from "../../repository/cluster/terraform-groups";
import { openModule } from "../../repository/cluster/terraform-module";
import type { Repository } from "../../repository/declared/repository";
import { eksCalls, kubernetesVersionOf } from "../../repository/terraform";
import { judgeNodeSets } from "../cluster/node-sets";
import type { Report } from "../subject/rule";
import { judgeTerraform } from "../terraform";
import { reportVerdicts } from "./cluster";

/** What runs on such a cluster is unknown, so whatever a chart could make up for is only a warning. */
export async function judgeUnclaimedTerraform(repository: Repository, report: Report): Promise<void> {
  const roots = await repository.terraform.rootsIn((folder) => repository.ownerOf(`${folder}/`) === undefined);
  if (roots.length === 0) return;
  const searches = await Promise.all(repository.clusters().map((cluster) => cluster.terraform()));
  const claimed = new Set(searches.map(({ found }) => found?.eks));
  for (const root of roots) {
    for (const eks of eksCalls(root).filter((call) => !claimed.has(call))) {
      const terraform = { root, eks };
      const cluster: DescribedCluster = {
        kubernetesVersion: kubernetesVersionOf(eks),
        nodeGroups: readTerraformGroups(terraform).groups,
        nodePools: [],
        at: () => openModule(eks).at("kubernetes_version"),
      };
      const applied = { objects: [], releases: [], rendered: [], isPartial: true };
      reportVerdicts(
        [...judgeNodeSets(cluster), ...judgeTerraform(terraform, undefined, cluster, applied)],
        "foreign",
        report,
      );
    }
  }
}
