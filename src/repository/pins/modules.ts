// The versions of module calls.
import { moduleAddress } from "../../remote/registry";
import type { ModuleCall } from "../terraform";
import { readGitAddress } from "./git";
import { isUnmovable, skipAs, type ClusterOf, type Pin, type Skip } from "./pin";
import { findQuotedSlot, readVersionOrRange } from "./slots";

const findSubmodule = (source: string): string => /[^:]\/\/([^?]*?)\/?(\?|$)/.exec(source)?.[1] ?? "";

export function readModuleCall(call: ModuleCall, clusterOf: ClusterOf): Pin | Skip | undefined {
  const written = call.source?.value;
  if (written && /^\.\.?[/\\]/.test(written)) return undefined;
  const address = moduleAddress(written ?? "");
  const attribute = call.block.attributes.get("version");
  const { file, line } = attribute?.at ?? call.source?.at ?? call.at;
  const name = address ? `${address.namespace}/${address.name}/${address.system}` : call.name;
  const users = [`module.${call.name}`];
  const place = { type: "module" as const, name, cluster: clusterOf(file), file, line, users, roots: [call.folder] };
  if (!written) return { ...place, ...skipAs("variable", "its source is not plain text") };
  if (call.source && /^git(::|@)|^(github\.com|bitbucket\.org)\//.test(written)) {
    const { type, name: repository, outcome } = readGitAddress(findQuotedSlot(call.source));
    const inGit = { ...place, type, name: repository };
    return isUnmovable(outcome)
      ? { ...inGit, ...outcome }
      : { ...inGit, ...outcome, submodule: findSubmodule(written), clusters: [] };
  }
  if (!address) return { ...place, ...skipAs("unsupported", "the module comes neither from a registry nor from git") };
  if (!attribute) return { ...place, ...skipAs("unpinned", "it sets no version, so Terraform takes the newest") };
  if (!call.version) return { ...place, ...skipAs("variable", "the version comes from an expression") };
  const read = readVersionOrRange(findQuotedSlot(call.version), "terraform");
  if (isUnmovable(read)) return { ...place, ...read };
  return {
    ...place,
    ...read,
    source: { type: "module", repository: address.host, name },
    submodule: findSubmodule(written),
    clusters: [],
  };
}
