// Terraform, read without running it. Whatever cannot be evaluated is unknown, never guessed.
import { eksModuleOf } from "./calls";
import type { Instance, RootModule } from "./roots";
import { textOf } from "./value";
import { ceilingOf } from "../../base/versions";

export { eksModuleOf, isVpcModule, moduleCalls, type ModuleCall } from "./calls";
export { joinTerms, listTerms } from "./constraints";
export { openTerraform, type TerraformFiles } from "./files";
export { isTerraformFile, parseFile, type Folder } from "./folders";
export { loadHclParser, type HclParser } from "./parse";
export type { Piece } from "./pieces";
export { findReferent } from "./references";
export { calledFolders, type Instance, type RootModule } from "./roots";
export { createOriginTracer, nameOrigin, type Origins } from "./origins";
export {
  fingerprintExpression,
  type Attribute,
  type Block,
  type Body,
  type Expression,
  type HclFile,
  type QuotedText,
} from "./syntax";
export {
  formulaOf,
  isMap,
  isUnknown,
  knownEntries,
  numberOf,
  textOf,
  textsOf,
  truthOf,
  valueAt,
  type Value,
} from "./value";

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

/** The newest version that a module call's constraint or git tag admits. Undefined for a branch or a commit. */
export function newestAllowed(call: Instance): string | undefined {
  if (call.source?.includes("github.com")) return /[?&]ref=v?(\d+\.\d+\.\d+)(&|$)/.exec(call.source)?.[1];
  return ceilingOf(textOf(call.get("version")) ?? "");
}
