import type { Infrastructure, Toleration } from "../cluster/model";
import type { Scope } from "../cluster/scope";
import type { DataMap } from "../text/data";

/** The typed part of a built-in app. `scope` is the app's place in the config. */
export interface Derivation {
  /** The cluster has nodes that need this app. */
  needed?(cluster: Infrastructure): boolean;
  /** Must not depend on the chart's version: a bump changes nothing but version text. */
  values(cluster: Infrastructure, own: DataMap, scope: Scope): DataMap;
  /** Reports what this version of the chart cannot do for the cluster. */
  checkVersion?(cluster: Infrastructure, version: string, scope: Scope): void;
}

/** Left out when there are none, since a list replaces the chart's own. */
export function tolerating(tolerations: Toleration[]): DataMap {
  return tolerations.length > 0 ? { tolerations: tolerations.map((toleration) => ({ ...toleration })) } : {};
}

export const EVERY_TAINT: Toleration[] = [{ operator: "Exists" }];
