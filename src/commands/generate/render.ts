// Every file that a config stands for, in memory.
import type { Cluster } from "../../model/cluster/model";
import { jsonSchemaText } from "../../model/config/json-schema";
import type { Config } from "../../model/config/load";
import { fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { renderFlux, type Origin } from "./flux-files";
import { SCHEMA_FILE, STATE_FOLDER } from "../../model/layout/paths";
import { renderTerraform } from "./terraform-files";

const DEFAULT_BRANCH = "main";
const DEFAULT_SCHEDULE = "17 6 * * 1-5";

export function originOf({ settings: { github = {} } }: Config): Origin {
  const [owner = "OWNER", repository = "REPO"] = github.repository?.split("/") ?? [];
  return { owner, repository, branch: github.branch ?? DEFAULT_BRANCH };
}

const PINNED_COMMAND = `node ${STATE_FOLDER}/tool/gitops-init.cjs`;

function renderTopLevel(config: Config, clusters: Cluster[]): GeneratedFile[] {
  const { updates = {}, tool } = config.settings;
  const command = tool ? '"$RUNNER_TEMP/tool/node_modules/.bin/gitops-init"' : PINNED_COMMAND;
  const workflow = { branch: originOf(config).branch, tool, command };
  const bump = ".github/workflows/gitops-bump.yaml";
  const check = ".github/workflows/gitops-check.yaml";
  const readme = { configFile: config.file, command: tool ? "gitops-init" : PINNED_COMMAND };
  const starters = [
    ...(clusters.length > 0 ? [fileFrom("README.md", "repository/README.md", readme)] : []),
    ...(clusters.some(({ terraform }) => terraform)
      ? [fileFrom("terraform/.gitignore", "repository/terraform/.gitignore", {})]
      : []),
  ];
  return [
    fileFrom(bump, `repository/${bump}`, { ...workflow, schedule: updates.schedule ?? DEFAULT_SCHEDULE }),
    fileFrom(check, `repository/${check}`, workflow),
    ...starters.map((file): GeneratedFile => ({ ...file, once: true })),
  ];
}

export function renderRepository(config: Config, clusters: Cluster[]): GeneratedFile[] {
  const origin = originOf(config);
  return [
    ...renderTopLevel(config, clusters),
    { path: SCHEMA_FILE, template: jsonSchemaText(), versions: {} },
    ...clusters.flatMap((cluster) => [...renderTerraform(cluster), ...renderFlux(cluster, origin)]),
  ];
}
