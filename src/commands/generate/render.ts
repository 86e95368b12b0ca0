// Every file that a config stands for, in memory.
import type { Cluster } from "../../model/cluster/model";
import type { Config } from "../../model/config/load";
import { fileFrom } from "./blueprint";
import { renderTerraformCi } from "./ci-files";
import type { GeneratedFile } from "./file";
import { renderFlux, type GitOrigin } from "./flux-files";
import { renderStorage, renderStorageTerraform } from "./storage-files";
import { renderNcclTests, renderQueues } from "./training-files";
import { renderTerraform } from "./terraform-files";
import { PINNED_COMMAND, renderWorkflows, type WorkflowPlace } from "./workflow-files";

const DEFAULT_BRANCH = "main";

export function originOf({ settings: { github = {} } }: Config, folder: string): GitOrigin {
  const [owner = "OWNER", repository = "REPO"] = github.repository?.split("/") ?? [];
  return { owner, repository, branch: github.branch ?? DEFAULT_BRANCH, folder };
}

/** These are written once, and are the user's from then on. */
function renderStarters(config: Config, clusters: Cluster[]): GeneratedFile[] {
  const { tool } = config.settings;
  const readme = { configFile: config.file, command: tool ? "gitops-init" : PINNED_COMMAND };
  const starters = [
    ...(clusters.length > 0 ? [fileFrom("README.md", "repository/README.md", readme)] : []),
    ...(clusters.some(({ terraform }) => terraform)
      ? [fileFrom("terraform/.gitignore", "repository/terraform/.gitignore", {})]
      : []),
  ];
  return starters.map((file) => ({ ...file, once: true }));
}

export function renderRepository(
  config: Config,
  clusters: Cluster[],
  folder: string,
  workflows: WorkflowPlace | undefined,
): GeneratedFile[] {
  const origin = originOf(config, folder);
  return [
    ...(workflows
      ? renderWorkflows(
          config,
          origin.branch,
          clusters.some(({ terraform }) => terraform),
          workflows,
        )
      : []),
    ...renderStarters(config, clusters),
    ...clusters.flatMap((cluster) => [
      ...renderTerraform(cluster),
      ...renderTerraformCi(cluster, origin, workflows),
      ...renderStorageTerraform(cluster),
      ...renderFlux(cluster, origin),
      ...renderStorage(cluster, origin),
      ...renderQueues(cluster, origin),
      ...renderNcclTests(cluster),
    ]),
  ];
}
