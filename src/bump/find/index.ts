// Finds every pin from the files alone: no network, helm or kustomize.
import { isUtf8 } from "node:buffer";
import type { Config } from "../../config/load";
import { readText, type CommitTree, type Tree } from "../../repo/tree";
import { unique } from "../../text/data";
import { decode, encode } from "../../text/encoding";
import { parseYaml } from "../../text/yaml";
import { byPlace, skipOf, type ClusterOf, type Findings } from "../pin";
import { withConfigPins } from "./config";
import { fluxPins } from "./flux";
import { isScanned, scanTree } from "./scan";
import type { TerraformFindings } from "./terraform";

export interface Inventory extends Findings {
  /** The Kubernetes minor that a cluster runs, when the files tell. */
  kubernetesOf(cluster: string | null): string | undefined;
}

export const isTerraform = (path: string): boolean => /\.(tf|tofu|tfvars)(\.json)?$/.test(path);

export const foldersOf = (cluster: string): string[] => [`kubernetes/${cluster}/`, `terraform/${cluster}/`];

/** The pins in manifests and Terraform. */
export async function pinsIn(tree: Tree | CommitTree, clusterOf: ClusterOf): Promise<TerraformFindings> {
  const [manifests, terraform] = [tree.paths().filter(isScanned), tree.paths().filter(isTerraform)];
  if ("preload" in tree) tree.preload([...manifests, ...terraform]);
  const flux = fluxPins(scanTree(tree, manifests), clusterOf);
  if (terraform.length === 0) return { ...flux, kubernetes: [] };
  const { pins, skipped, kubernetes } = await (await import("./terraform")).terraformPins(tree, clusterOf);
  return { pins: [...flux.pins, ...pins], skipped: [...flux.skipped, ...skipped], kubernetes };
}

/** What `generate` records for a cluster that has no Terraform. */
function recordedKubernetes(tree: Tree, cluster: string): string | undefined {
  const file = `kubernetes/${cluster}/flux/cluster.yaml`;
  try {
    const version = parseYaml(file, readText(tree, file) ?? "")[0]?.sourceAt(["data", "kubernetesVersion"]);
    return /^1\.\d+$/.test(version ?? "") ? version : undefined;
  } catch {
    return undefined;
  }
}

/** Pins in a file that would not survive being decoded and written back, such as one in Latin-1, become skips. */
function editable({ pins, skipped }: Findings, lossy: Set<string>): Findings {
  const reason = "the file is neither UTF-8 nor UTF-16, so an edit would damage it";
  const stuck = pins.filter(({ file }) => lossy.has(file));
  return {
    pins: pins.filter(({ file }) => !lossy.has(file)),
    skipped: [...skipped, ...stuck.map((pin) => skipOf(pin, reason))],
  };
}

export async function findPins(tree: Tree, config: Config | undefined): Promise<Inventory> {
  const keys = new Set(config?.clusters.map(({ key }) => key));
  const clusterOf: ClusterOf = (file) => {
    const key = /^(?:kubernetes|terraform)\/([^/]+)\//.exec(file)?.[1];
    return key !== undefined && keys.has(key) ? key : null;
  };
  const lossy = new Set<string>();
  const read: Tree["read"] = (path) => {
    const bytes = tree.read(path);
    if (bytes && !isUtf8(bytes) && !encode(decode(bytes)).equals(bytes)) lossy.add(path);
    return bytes;
  };
  const inFiles = await pinsIn({ ...tree, read }, clusterOf);
  const usable = editable(inFiles, lossy);
  const { pins, skipped } = config ? withConfigPins(usable, config, readText(tree, config.file) ?? "") : usable;

  const inTerraform = (cluster: string | null): string | undefined => {
    const versions = unique(inFiles.kubernetes.filter((one) => one.cluster === cluster).map(({ version }) => version));
    return versions.length === 1 ? versions[0] : undefined;
  };
  const minors = new Map<string | null, string | undefined>();
  minors.set(null, inTerraform(null) ?? (keys.size === 0 ? config?.settings.defaults?.kubernetesVersion : undefined));
  for (const { key, settings } of config?.clusters ?? []) {
    minors.set(key, inTerraform(key) ?? recordedKubernetes(tree, key) ?? settings.kubernetesVersion);
  }
  return { pins: pins.sort(byPlace), skipped: skipped.sort(byPlace), kubernetesOf: (cluster) => minors.get(cluster) };
}
