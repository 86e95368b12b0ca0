import type { Config } from "../config/load";
import { isBelow } from "../flux/artifact";
import type { Tree } from "../repo/tree";
import { clusterTerraform, readFolders, rootModules } from "../terraform/index";
import type { ClusterTerraform, RootModule } from "../terraform/index";
import type { Report } from "./rule";

type Lookup = (cluster: string, report: Report) => Promise<ClusterTerraform | undefined>;

/** Finds each cluster's Terraform. `single`: the repository has one cluster, so one call of the EKS module is its own. */
export function terraformLookup(tree: Tree, config: Config | undefined, single: boolean): Lookup {
  const keys = new Set(config?.clusters.map(({ key }) => key));
  const ownerOf = (folder: string): string | undefined => {
    const key = /^terraform\/([^/]+)/.exec(folder)?.[1];
    return key !== undefined && keys.has(key) ? key : undefined;
  };
  let others: Promise<RootModule[]> | undefined;

  async function rootsFor(name: string): Promise<RootModule[]> {
    if (!keys.has(name)) return (others ??= readFolders(tree, (folder) => !ownerOf(folder)).then(rootModules));
    // A generated root may call the user's own modules, wherever they are.
    const folders = await readFolders(tree, (folder) => (ownerOf(folder) ?? name) === name);
    return rootModules(folders).filter(({ folder }) => isBelow(folder, `terraform/${name}`));
  }

  return async (name, report) => {
    if (config?.clusters.find(({ key }) => key === name)?.settings.terraform === false) return undefined;
    const roots = await rootsFor(name);
    const found = clusterTerraform(roots, name, single || keys.has(name));
    for (const root of found ? [found.root] : keys.has(name) ? roots : []) {
      for (const { file, line, column, message } of root.problems) report.skip(`${file}:${line}:${column}`, message);
    }
    return found;
  };
}
