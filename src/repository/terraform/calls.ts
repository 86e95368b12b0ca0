import type { Position } from "../../base/located";
import type { Folder } from "./folders";
import type { Block, QuotedText } from "./syntax";

/** A `module` block as it is written. */
export interface ModuleCall {
  name: string;
  folder: string;
  at: Position;
  /** Undefined when it is absent or not a plain quoted string. */
  source: QuotedText | undefined;
  version: QuotedText | undefined;
  block: Block;
}

export function moduleCalls({ path, blocks }: Folder): ModuleCall[] {
  return blocks
    .filter((block) => block.type === "module")
    .map((block) => ({
      name: block.labels[0] ?? "",
      folder: path,
      at: block.at,
      source: block.attributes.get("source")?.quoted,
      version: block.attributes.get("version")?.quoted,
      block,
    }));
}

const EKS_SOURCE =
  /^(?:(?:[\w.-]+\/)?terraform-aws-modules\/eks\/aws|.*github\.com[:/]terraform-aws-modules\/terraform-aws-eks(?:\.git)?)(?:\/\/modules\/([\w-]+))?\/?(?:\?.*)?$/;

/** `eks` for terraform-aws-modules/eks, from a registry or from git, and the folder's name for one of its submodules. */
export function eksModuleOf(source: string | undefined): string | undefined {
  const match = EKS_SOURCE.exec(source ?? "");
  return match ? (match[1] ?? "eks") : undefined;
}

export function isVpcModule(source: string | undefined): boolean {
  return /terraform-aws-modules\/(?:vpc\/aws|terraform-aws-vpc(?:\.git)?)\/?(?:\?.*)?$/.test(source ?? "");
}
