// What to tell the user when the config, and not the files, decides a version.
import type { ClusterConfig, Config } from "../../model/config/load";
import { located, type Located } from "../../base/located";
import { groupBy, type KeyPath } from "../../base/data";
import { slot, type GeneratedFile } from "./file";
import { clusterFolderOf } from "../../model/layout/paths";
import type { VersionMove } from "./result";
import type { Decisions, Ground } from "./decisions";
import type { LocateRunning } from "../../judge/config";

function nameOf(id: string): string {
  const [kind, name] = id.split(":");
  if (kind === "ami") return `the AMI of node pool ${name}`;
  return kind === "module" ? `module ${name}` : (name ?? "Kubernetes");
}

/** Where a cluster's config sets the version of a slot, if it does. */
function pinOf(cluster: ClusterConfig, id: string): KeyPath | undefined {
  const [kind, name = ""] = id.split(":");
  if (kind === "kubernetes") return cluster.isWritten(["kubernetesVersion"]) ? ["kubernetesVersion"] : undefined;
  if (kind === "git") return cluster.isOwn(["apps", name, "git", "tag"]) ? ["apps", name, "git", "tag"] : undefined;
  const path = kind === "app" ? ["apps", name, "version"] : ["nodePools", name, "amiVersion"];
  return kind !== "module" && cluster.isOwn(path) ? path : undefined;
}

export interface VersionMoves {
  moves: VersionMove[];
  /** The versions in the config that no file gets. */
  unapplied: Located[];
}

/** A move counts only when the file that holds the version is written, or when conflicts stop the whole run. */
export function judgeVersionMoves(
  config: Config,
  files: GeneratedFile[],
  ground: Ground,
  decisions: Decisions,
  installed: LocateRunning,
): VersionMoves {
  const { state, running, renames } = ground;
  const clusters = new Map(config.clusters.map((cluster) => [cluster.key, cluster]));
  const settled = new Set([...decisions.steps.map(({ path }) => path), ...decisions.conflicts.map(({ file }) => file)]);
  const slots = files
    .filter(({ path }) => !path.endsWith(".md"))
    .flatMap(({ path, versions }) =>
      Object.entries(versions).map(([id, to]) => ({ path, id, to, key: clusterFolderOf(path) ?? "" })),
    );
  const result: VersionMoves = { moves: [], unapplied: [] };
  for (const places of groupBy(slots, ({ key, id }) => `${key}/${id}`).values()) {
    const [{ key, id, to, path }] = places;
    const [cluster, from] = [clusters.get(key), running.get(key)?.slot(id)];
    if (!cluster) continue;
    const isWritten = places.some((place) => settled.has(renames.get(place.path) ?? place.path));
    const pin = pinOf(cluster, id);
    const refuse = (why: string, fix: string): void =>
      void result.unapplied.push(located(cluster.at(pin ?? []), `this version has no effect, because ${why}`, fix));
    const patch = pin && installed(key, pin);
    if (patch?.patchedTo !== undefined && patch.patchedTo !== to) {
      refuse(
        `${nameOf(id)} stays on ${patch.patchedTo}, which ${patch.file}:${patch.line} sets`,
        "Change or remove the version there.",
      );
    } else if (from === to) continue;
    else if (from !== undefined && isWritten) result.moves.push({ cluster: key, name: nameOf(id), from, to });
    else if (from !== undefined) {
      refuse(
        `${path} is not written, and ${nameOf(id)} stays on ${from}`,
        `Write ${to} in the file that now holds that version.`,
      );
    } else if (
      pin &&
      state.bases.get(path)?.includes(slot(id)) &&
      !decisions.files.some((file) => file.path === path && /create|update/.test(file.action))
    ) {
      refuse(
        `${path} no longer holds an exact version of ${nameOf(id)}`,
        "Put an exact version back in that file, or remove this one.",
      );
    }
  }
  return result;
}
