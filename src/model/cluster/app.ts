import type { DataMap } from "../../base/data";

/** One HelmRelease, in `kubernetes/<cluster>/apps/<namespace>/<name>/`. */
export interface App {
  name: string;
  namespace: string;
  repository: string;
  /** The name of its HelmRepository. */
  source: string;
  chart: string;
  version: string;
  dependsOn: string[];
  /** This names the Flux Kustomization of the objects that need its CRDs, if it has any. */
  config: string | undefined;
  /** The user's values over the derived ones. */
  values: DataMap;
  /** Why a derived value is there, by its dotted key. */
  notes: Record<string, string>;
}
