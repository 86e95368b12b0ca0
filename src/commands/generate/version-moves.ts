// What to tell the user when the config, and not the files, decides a version.
import type { ClusterConfig, Config } from "../../model/config/load";
import { located, type Located } from "../../base/located";
import type { KeyPath } from "../../base/data";
import { slot, type GeneratedFile } from "./file";
import { clusterFolderOf } from "../../model/layout/paths";
import type { VersionMove } from "./result";
import type { Running } from "./running";
import type { State } from "./state";

function nameOf(id: string): string {
  const [kind, name] = id.split(":");
  if (kind === "ami") return `the AMI of node pool ${name}`;
  return kind === "module" ? `module ${name}` : (name ?? "Kubernetes");
}

export function versionMoves(files: GeneratedFile[], running: Map<string, Running>): VersionMove[] {
  const moves = new Map<string, VersionMove>();
  for (const { path, versions } of files) {
    const cluster = clusterFolderOf(path) ?? "";
    for (const [id, to] of Object.entries(versions)) {
      const from = running.get(cluster)?.slot(id) ?? to;
      if (from !== to) moves.set(`${cluster}/${id}`, { cluster, name: nameOf(id), from, to });
    }
  }
  return [...moves.values()];
}

/** Where a cluster's config sets the version of a slot, if it does. */
function pinOf(cluster: ClusterConfig, id: string): KeyPath | undefined {
  const [kind, name = ""] = id.split(":");
  if (kind === "kubernetes") return cluster.isWritten(["kubernetesVersion"]) ? ["kubernetesVersion"] : undefined;
  const path = kind === "app" ? ["apps", name, "version"] : ["nodePools", name, "amiVersion"];
  return kind !== "module" && cluster.isOwn(path) ? path : undefined;
}

/** A warning for each version in the config whose place in the files now holds something else, such as a range. */
export function unreadPins(
  config: Config,
  files: GeneratedFile[],
  running: Map<string, Running>,
  { bases }: State,
): Located[] {
  const clusters = new Map(config.clusters.map((cluster) => [cluster.key, cluster]));
  const warnings = new Map<string, Located>();
  for (const { path, versions } of files) {
    const cluster = clusters.get(clusterFolderOf(path) ?? "");
    if (!cluster || path.endsWith(".md")) continue;
    for (const id of Object.keys(versions)) {
      if (running.get(cluster.key)?.slot(id) !== undefined || !bases.get(path)?.includes(slot(id))) continue;
      const pin = pinOf(cluster, id);
      if (!pin) continue;
      const message = `this version has no effect, because ${path} no longer holds an exact version of ${nameOf(id)}`;
      const fix = "Put an exact version back in that file, or remove this one.";
      warnings.set(`${cluster.key}/${id}`, located(cluster.at(pin), message, fix));
    }
  }
  return [...warnings.values()];
}
