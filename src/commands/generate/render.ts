// Every file that a config stands for, in memory.
import type { Cluster } from "../../model/cluster/model";
import { jsonSchemaText } from "../../model/config/json-schema";
import type { Config } from "../../model/config/load";
import { blueprintsIn, fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { fluxFiles, type Origin } from "./flux-files";
import { SCHEMA_FILE } from "../../model/layout/paths";
import { terraformFiles } from "./terraform-files";

const DEFAULT_BRANCH = "main";
const DEFAULT_SCHEDULE = "17 6 * * 1-5";

export function originOf({ settings: { github = {} } }: Config): Origin {
  const [owner = "OWNER", repository = "REPO"] = github.repository?.split("/") ?? [];
  return { owner, repository, branch: github.branch ?? DEFAULT_BRANCH };
}

export function renderRepository(config: Config, clusters: Cluster[]): GeneratedFile[] {
  const { updates = {}, tool } = config.settings;
  const origin = originOf(config);
  const view = { ...origin, schedule: updates.schedule ?? DEFAULT_SCHEDULE, tool, configFile: config.file };
  const topLevel = blueprintsIn("repository").flatMap((name): GeneratedFile[] => {
    const path = name.slice("repository/".length);
    if (path.startsWith(".github/")) return [fileFrom(path, name, view)];
    const wanted = clusters.some(({ terraform }) => terraform !== undefined || !path.startsWith("terraform/"));
    return wanted ? [{ ...fileFrom(path, name, view), once: true }] : [];
  });
  return [
    ...topLevel,
    { path: SCHEMA_FILE, template: jsonSchemaText(), versions: {} },
    ...clusters.flatMap((cluster) => [...terraformFiles(cluster), ...fluxFiles(cluster, origin)]),
  ];
}
