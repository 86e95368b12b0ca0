import type { DataMap } from "../../base/data";

/** Every app has a Flux Kustomization, in `kubernetes/<cluster>/apps/<namespace>/<name>/`. */
interface PlacedApp {
  name: string;
  namespace: string;
  /** It is the catalogue's app of this name, and not the user's namesake. */
  builtIn: boolean;
  dependsOn: string[];
  /** This names the Flux Kustomization of the objects that need its CRDs, if it has any. */
  config: string | undefined;
}

/** A GitRepository, which has its app's name. */
export interface GitSource {
  url: string;
  tag: string;
  secretRef: string | undefined;
}

interface ReleasedApp extends PlacedApp {
  /** The user's values over the derived ones. */
  values: DataMap;
  /** Why a derived value is there, by its dotted key. */
  notes: Record<string, string>;
}

export interface ChartApp extends ReleasedApp {
  kind: "chart";
  repository: string;
  /** The name of its HelmRepository. */
  source: string;
  /** The Secret of that HelmRepository, whichever of its apps names it. */
  secretRef: string | undefined;
  chart: string;
  version: string;
}

export interface GitChartApp extends ReleasedApp {
  kind: "git-chart";
  git: GitSource;
  /** The chart's folder in that repository. */
  path: string;
}

/** A strategic merge patch for every object of a kind. */
export interface ManifestPatch {
  kind: string;
  note: string;
  patch: DataMap;
}

export interface ManifestsApp extends PlacedApp {
  kind: "manifests";
  /** Without it, the manifests are in this repository. */
  git: GitSource | undefined;
  /** Their folder, from the top of `git` or from the config's folder. */
  path: string;
  targetNamespace: string | undefined;
  substitute: Record<string, string> | undefined;
  patches: ManifestPatch[];
}

export type App = ChartApp | GitChartApp | ManifestsApp;
