// Which version runs: the cluster's own setting, else the one in its files, else a seed, else the build's.
import type { KeyPath } from "../../base/data";
import type { ConfigLocation } from "./config-location";
import { isBefore } from "../../base/versions";

export const DEFAULT_MODULES = { eks: "21.19.0", vpc: "6.6.0" } as const;

export function chooseVersion(
  scope: ConfigLocation,
  path: KeyPath,
  written: string | undefined,
  running: string | undefined,
): string | undefined {
  if (written === undefined || running === undefined || scope.isOwn(path)) return written ?? running;
  if (isBefore(running, written)) {
    const message = `${written} is shared, so it only seeds new clusters; ${scope.subject} stays on ${running}`;
    scope.warn(path, message, "To move a cluster, set the version in that cluster, or merge the bot's pull request.");
  }
  return running;
}
