// Which of a repository's Terraform makes a cluster.
import type { Located } from "../../base/located";
import { isBelow } from "../../base/tree";
import type { ClusterConfig } from "../../model/config/load";
import { keyOfFluxRoot, terraformFolderOf } from "../../model/layout/paths";
import type { Root } from "../flux/roots";
import { clusterNameOf, eksCalls, type ClusterTerraform, type TerraformFiles } from "../terraform";

export interface TerraformSearch {
  /** Undefined when no call of the EKS module is known to be this cluster's. */
  found: ClusterTerraform | undefined;
  /** The calls that may be this cluster's. It is `found` alone when that is known. */
  candidates: ClusterTerraform[];
  /** What could not be read of the cluster's own Terraform. */
  problems: Located[];
}

interface SearchArea {
  terraform: TerraformFiles;
  ownerOf: (path: string) => string | undefined;
  /** The repository has no other cluster. */
  isAlone: () => boolean;
}

/** A generated cluster has its own folder. Another's call carries its name, or sits in a folder of that name. */
export async function findClusterTerraform(
  { terraform, ownerOf, isAlone }: SearchArea,
  { name, path }: Root,
  config: ClusterConfig | undefined,
): Promise<TerraformSearch> {
  const key = config?.key ?? keyOfFluxRoot(path);
  const roots = await terraform.rootsIn((folder) =>
    key === undefined ? ownerOf(`${folder}/`) === undefined : isBelow(folder, terraformFolderOf(key)),
  );
  const calls = roots.flatMap((root) => eksCalls(root).map((eks) => ({ root, eks })));
  const named = calls.filter(({ eks }) => clusterNameOf(eks) === name);
  const housed = calls.filter(({ root }) => root.folder.split("/").includes(name));
  const anyCall = calls.length > 0 && (key !== undefined || isAlone()) ? calls : [];
  const [found] = [named, housed, anyCall].find((some) => some.length === 1) ?? [];
  const candidates = found ? [found] : ([named, housed].find((some) => some.length > 0) ?? calls);
  const problems = (found ? [found.root] : config ? roots : []).flatMap((root) => root.problems);
  return { found: config?.settings.terraform === false ? undefined : found, candidates, problems };
}
