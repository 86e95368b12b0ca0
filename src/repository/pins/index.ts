// Finds every pin from the files alone: no network, helm or kustomize.
import { isUtf8 } from "node:buffer";
import { readText, type CommitTree, type Tree } from "../../base/tree";
import { unique } from "../../base/data";
import { decode, encode } from "../../base/encoding";
import { byPlace, skipOf, type ClusterOf, type Findings, type Pin } from "./pin";
import { withConfigPins } from "./config";
import { fluxPins } from "./flux";
import { isScanned, scanTree } from "./scan";
import { isTerraformFile } from "../terraform";
import type { Repository } from "../declared/repository";

export interface Inventory extends Findings {
  /** The Kubernetes minor of the clusters that run these pins, when the files tell and they agree. */
  kubernetesOf(pins: Pin[]): Promise<string | undefined>;
}

export const foldersOf = (cluster: string): string[] => [`kubernetes/${cluster}/`, `terraform/${cluster}/`];

/** The pins in manifests and Terraform. */
export async function pinsIn(tree: Tree | CommitTree, clusterOf: ClusterOf): Promise<Findings> {
  const [manifests, terraform] = [tree.paths().filter(isScanned), tree.paths().filter(isTerraformFile)];
  if ("preload" in tree) tree.preload([...manifests, ...terraform]);
  const flux = fluxPins(scanTree(tree, manifests), clusterOf);
  if (terraform.length === 0) return flux;
  const { pins, skipped } = await (await import("./terraform")).terraformPins(tree, clusterOf);
  return { pins: [...flux.pins, ...pins], skipped: [...flux.skipped, ...skipped] };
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

export async function findPins(repository: Repository): Promise<Inventory> {
  const { tree, config } = repository.run;
  const clusterOf: ClusterOf = (file) => repository.ownerOf(file) ?? null;
  const lossy = new Set<string>();
  const read: Tree["read"] = (path) => {
    const bytes = tree.read(path);
    if (bytes && !isUtf8(bytes) && !encode(decode(bytes)).equals(bytes)) lossy.add(path);
    return bytes;
  };
  const inFiles = await pinsIn({ ...tree, read }, clusterOf);
  const usable = editable(inFiles, lossy);
  const { pins, skipped } = config ? withConfigPins(usable, config, readText(tree, config.file) ?? "") : usable;

  async function kubernetesOf([pin]: Pin[]): Promise<string | undefined> {
    const clusters = pin?.cluster ? [repository.clusterWithKey(pin.cluster)] : repository.clusters();
    const versions = unique(await Promise.all(clusters.map(async (one) => (await one.kubernetes())?.value)));
    return versions.length === 1 ? versions[0] : undefined;
  }
  return { pins: pins.sort(byPlace), skipped: skipped.sort(byPlace), kubernetesOf };
}
