import type { Infrastructure, Toleration } from "../cluster/model";
import type { ConfigLocation } from "../cluster/config-location";
import type { DataMap } from "../../base/data";

/** The typed part of a built-in app. `scope` is the app's place in the config. */
export interface Derivation {
  /** The cluster has nodes that need this app. */
  needed?(cluster: Infrastructure): boolean;
  /** Must not depend on the chart's version: a bump changes nothing but version text. */
  values(cluster: Infrastructure, own: DataMap, scope: ConfigLocation): DataMap;
}

/** Left out when there are none, since a list replaces the chart's own. */
export function tolerating(tolerations: Toleration[]): DataMap {
  return tolerations.length > 0 ? { tolerations: tolerations.map((toleration) => ({ ...toleration })) } : {};
}

export const EVERY_TAINT: Toleration[] = [{ operator: "Exists" }];
