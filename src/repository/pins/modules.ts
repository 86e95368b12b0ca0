// The versions of module calls.
import { moduleAddress } from "../../remote/registry";
import type { ModuleCall } from "../terraform";
import { isUnmovable, skipAs, type ClusterOf, type Pin, type Skip } from "./pin";
import { findQuotedSlot, readVersionOrRange } from "./slots";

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
  if (!address) {
    const isGit = /^git(::|@)|^(github\.com|bitbucket\.org)\//.test(written);
    return {
      ...place,
      ...skipAs("unsupported", `the module ${isGit ? "comes from git" : "does not come from a registry"}`),
    };
  }
  if (!attribute) return { ...place, ...skipAs("unpinned", "it sets no version, so Terraform takes the newest") };
  if (!call.version) return { ...place, ...skipAs("variable", "the version comes from an expression") };
  const read = readVersionOrRange(findQuotedSlot(call.version), "terraform");
  if (isUnmovable(read)) return { ...place, ...read };
  return {
    ...place,
    ...read,
    source: { type: "module", repository: address.host, name },
    submodule: address.subdirectory.replace(/\/$/, ""),
    clusters: [],
  };
}
