import { findConfig } from "../config/find";
import { InputError } from "../report/located";
import { readText, type Tree } from "../repo/tree";
import { textAt, unique } from "../text/data";
import { parseYaml } from "../text/yaml";
import { isBelow, orInputError } from "./artifact";
import { generatedKey, type Root } from "./roots";

const isTerraform = (path: string): boolean => /\.(?:tf|tofu|tfvars)$/.test(path);

/** The files that a cluster's Kubernetes version may come from. */
export const mayHoldVersion = (path: string): boolean =>
  isTerraform(path) || /^gitops\.ya?ml$|\/flux\/cluster\.yaml$/.test(path);

async function fromTerraform(tree: Tree, { name, path }: Place): Promise<string | undefined> {
  const key = generatedKey(path);
  const wanted = (file: string): boolean => !key || isBelow(file, `terraform/${key}`);
  if (!tree.paths().some((file) => isTerraform(file) && wanted(file))) return undefined;
  const terraform = await import("../terraform/index");
  const calls = terraform
    .rootModules(await terraform.readFolders(tree, wanted))
    .flatMap((root) => terraform.eksCalls(root).map((call) => ({ call, folder: root.folder })));
  const named = calls.filter(
    ({ call, folder }) => terraform.clusterNameOf(call) === name || folder.split("/").includes(name),
  );
  const versions = unique((named.length > 0 ? named : calls).map(({ call }) => terraform.kubernetesVersionOf(call)));
  return versions.length === 1 ? versions[0] : undefined;
}

function fromConfigMap(tree: Tree, { path }: Place): string | undefined {
  const file = `${path}/cluster.yaml`;
  const documents = orInputError(() => parseYaml(file, readText(tree, file) ?? ""));
  if (documents instanceof InputError) return undefined;
  return documents.find(({ value }) => textAt(value, "kind") === "ConfigMap")?.sourceAt(["data", "kubernetesVersion"]);
}

async function fromConfig(tree: Tree, { path }: Place): Promise<string | undefined> {
  const key = generatedKey(path);
  if (!key || !orInputError(() => findConfig(tree))) return undefined;
  const { loadConfig } = await import("../config/load");
  const config = orInputError(() => loadConfig(tree));
  if (config instanceof InputError) return undefined;
  return config?.clusters.find((cluster) => cluster.key === key)?.settings.kubernetesVersion;
}

type Place = Pick<Root, "name" | "path">;

/** Such as "1.35": from the Terraform, else the cluster's ConfigMap, else the config. */
export async function kubernetesVersionOf(tree: Tree, root: Place): Promise<string | undefined> {
  const typed = (await fromTerraform(tree, root)) ?? fromConfigMap(tree, root) ?? (await fromConfig(tree, root));
  return /^v?(\d+\.\d+)(?:$|\.)/.exec(typed ?? "")?.[1];
}
