import { moduleAddress } from "../../remote/registry";
import type { Tree } from "../../base/tree";
import { moduleCalls, openTerraform, type ModuleCall } from "../terraform";
import { readExactVersion, type ClusterOf, type FoundPins, type Pin, type Skip } from "./pin";

function readCall(call: ModuleCall, clusterOf: ClusterOf): Pin | Skip | undefined {
  const written = call.source?.value;
  if (written && /^\.\.?[/\\]/.test(written)) return undefined;
  const address = moduleAddress(written ?? "");
  const attribute = call.block.attributes.get("version");
  const { file, line } = attribute?.at ?? call.source?.at ?? call.at;
  const place = { cluster: clusterOf(file), file, line, users: [`module.${call.name}`], roots: [call.folder] };
  if (!address) {
    const isGit = /^git(::|@)|^(github\.com|bitbucket\.org)\//.test(written ?? "");
    const origin = isGit ? "comes from git" : "does not come from a registry";
    return { ...place, name: call.name, reason: written ? `the module ${origin}` : "its source is not plain text" };
  }
  const name = `${address.namespace}/${address.name}/${address.system}`;
  const submodule = address.subdirectory.replace(/\/$/, "");
  if (!call.version) {
    const reason = attribute
      ? "the version comes from an expression"
      : "it sets no version, so Terraform takes the newest";
    return { ...place, name, reason };
  }
  const { value, start, end, at } = call.version;
  const offset = end - start === value.length ? start + value.search(/\S|$/) : undefined;
  const exact = readExactVersion({ ...at, text: value.trim(), offset, bare: false }, "module");
  if (typeof exact === "string") return { ...place, name, reason: exact };
  return {
    ...place,
    name,
    source: { type: "module", repository: address.host, name },
    submodule,
    clusters: [],
    ...exact,
  };
}

export async function findModulePins(tree: Tree, clusterOf: ClusterOf): Promise<FoundPins> {
  const folders = await openTerraform(tree).foldersIn();
  const found = folders.flatMap(moduleCalls).flatMap((call) => readCall(call, clusterOf) ?? []);
  const unread = folders.flatMap(({ path, problems }) =>
    problems.map(({ file, line, message }): Skip => {
      const name = file.slice(file.lastIndexOf("/") + 1);
      return { name, cluster: clusterOf(file), file, line, users: [], roots: [path], reason: message };
    }),
  );
  return {
    pins: found.filter((one) => "source" in one),
    skipped: [...found.filter((one) => "reason" in one), ...unread],
  };
}
