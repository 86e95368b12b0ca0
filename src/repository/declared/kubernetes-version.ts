// Which Kubernetes a cluster runs. Every command takes its answer from here.
import { textAt, unique } from "../../base/data";
import { unlessRefused, type Position, type Sourced } from "../../base/located";
import { readText, type Tree } from "../../base/tree";
import { minorOf } from "../../base/versions";
import { parseYaml } from "../../base/yaml";
import { CONFIG_FILES } from "../../model/config/find";
import type { ClusterConfig, Config } from "../../model/config/load";
import type { Root } from "../flux/roots";
import { isTerraformFile, textOf } from "../terraform";
import type { TerraformSearch } from "./cluster-terraform";

const CONFIG_MAP_FILE = "cluster.yaml";

/** The files that a cluster's Kubernetes version may come from. */
export const mayHoldVersion = (path: string): boolean =>
  isTerraformFile(path) || CONFIG_FILES.includes(path) || path.endsWith(`/${CONFIG_MAP_FILE}`);

function sourcedMinor(typed: string | undefined, at: () => Position): Sourced<string> | undefined {
  return typed !== undefined && /^v?\d+\.\d+(?:$|\.)/.test(typed) ? { value: minorOf(typed), at: at() } : undefined;
}

/** Where the cluster's own call is not known, the version is still known if all that may be it agree. */
function readTerraform({ candidates }: TerraformSearch): Sourced<string> | undefined {
  const versions = candidates.map(({ eks }) => {
    // Version 21 of the module renamed this input.
    const input = eks.get("kubernetes_version") === undefined ? "cluster_version" : "kubernetes_version";
    return sourcedMinor(textOf(eks.get(input)), () => eks.at(input));
  });
  return unique(versions.map((version) => version?.value)).length === 1 ? versions[0] : undefined;
}

function readConfigMap(tree: Tree, root: Root): Sourced<string> | undefined {
  const file = `${root.path}/${CONFIG_MAP_FILE}`;
  const documents = unlessRefused(() => parseYaml(file, readText(tree, file) ?? ""));
  const document = documents?.find(({ value }) => textAt(value, "kind") === "ConfigMap");
  const path = ["data", "kubernetesVersion"];
  return document && sourcedMinor(document.sourceAt(path), () => document.at(path));
}

/** The Terraform holds it, or for a cluster that is built elsewhere, the ConfigMap that `generate` writes. */
export function kubernetesInFiles(
  tree: Tree,
  root: Root,
  config: ClusterConfig | undefined,
  terraform: TerraformSearch,
): Sourced<string> | undefined {
  return config?.settings.terraform === false
    ? (readConfigMap(tree, root) ?? readTerraform(terraform))
    : (readTerraform(terraform) ?? readConfigMap(tree, root));
}

/** A config without clusters describes the repository's own, through its defaults. */
export function kubernetesInConfig(
  config: Config | undefined,
  cluster: ClusterConfig | undefined,
): Sourced<string> | undefined {
  if (cluster) return sourcedMinor(cluster.settings.kubernetesVersion, () => cluster.at(["kubernetesVersion"]));
  if (!config || config.clusters.length > 0) return undefined;
  const at = (): Position => config.document.at(["defaults", "kubernetesVersion"]);
  return sourcedMinor(config.settings.defaults?.kubernetesVersion, at);
}
