// Terraform, read without running it. Whatever cannot be evaluated is unknown, never guessed.
import { eksModuleOf } from "./calls";
import type { Instance, RootModule } from "./roots";
import { textOf } from "./value";

export { eksModuleOf, moduleCalls, type ModuleCall } from "./calls";
export { readFolders, type Folder } from "./folders";
export { loadHclParser, type HclParser } from "./parse";
export { rootModules, type Instance, type RootModule } from "./roots";
export type { Attribute, Block, HclFile, QuotedText } from "./syntax";
export { isMap, isUnknown, knownEntries, numberOf, textOf, textsOf, truthOf, valueAt, type Value } from "./value";

/** The calls of terraform-aws-modules/eks in a root, or of one of its submodules, such as `karpenter`. */
export function eksCalls(root: RootModule, submodule = "eks"): Instance[] {
  return root.instances.filter((call) => eksModuleOf(call.source) === submodule && call.get("create") !== false);
}

/** Version 21 of the module dropped `cluster_` from the names of these inputs. */
export function clusterNameOf(eks: Instance): string | undefined {
  return textOf(eks.get("name") ?? eks.get("cluster_name"));
}

export function kubernetesVersionOf(eks: Instance): string | undefined {
  return textOf(eks.get("kubernetes_version") ?? eks.get("cluster_version"));
}

/** The root module that makes a cluster, and its call of the EKS module. */
export interface ClusterTerraform {
  root: RootModule;
  eks: Instance;
}

/** The call that carries the cluster's name or sits in a folder of that name. For a repository's `only` cluster, any one. */
export function clusterTerraform(roots: RootModule[], name: string, only: boolean): ClusterTerraform | undefined {
  const calls = roots.flatMap((root) => eksCalls(root).map((eks) => ({ root, eks })));
  const named = calls.filter(({ eks }) => clusterNameOf(eks) === name);
  const housed = calls.filter(({ root }) => root.folder.split("/").includes(name));
  return [named, housed, only ? calls : []].find((found) => found.length === 1)?.[0];
}
