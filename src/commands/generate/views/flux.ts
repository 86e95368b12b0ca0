// The views of the files under kubernetes/.
import type { App, ChartApp, GitChartApp, GitSource } from "../../../model/cluster/app";
import type { Cluster, NodePool, Toleration } from "../../../model/cluster/model";
import type { NFD_LABELS, PCI } from "../../../model/facts/labels";
import type { Commented } from "../text/yaml-text";

export interface AppView {
  app: App;
  /** The app's two folders, from the top of their git repository, as YAML. */
  sourcePaths: Record<"app" | "config", string>;
  /** The release holds CRDs, so it is never uninstalled or rolled back. */
  keep: boolean;
  /** This app waits for the release that is kept. */
  leader: string | undefined;
  orphanConfig: boolean;
}

export interface ReleaseView {
  app: ChartApp | GitChartApp;
  keep: boolean;
  templatedCrds: boolean;
  /** This other app installs the chart's CRDs. */
  crdOwner: string | undefined;
  crds: "Skip" | "CreateReplace";
  daemonSet: boolean;
  values: Commented | undefined;
  /** Only a version such as 1.10 needs quotes. */
  quote: string;
}

export interface GitSourceView {
  name: string;
  git: GitSource;
}

export interface HelmSourceView {
  name: string;
  url: string;
  oci: boolean;
  secretRef: string | undefined;
  /** Flux logs in with its IAM role. */
  aws: boolean;
}

export interface AppConfigView {
  cluster: Cluster;
  app: App;
  labels: typeof NFD_LABELS;
  pci: typeof PCI;
}

export interface PoolConfigView extends AppConfigView {
  pool: NodePool;
  nodeRole: string;
  script: string | undefined;
}

export interface FluxSystemView {
  tolerations: Toleration[];
  /** This is the cluster's region, when source-controller has an IAM role of ours. */
  roleRegion: string | undefined;
}

export interface RunbookView extends Pick<Cluster, "key" | "name" | "region" | "terraform" | "karpenter"> {
  owner: string;
  repository: string;
  branch: string;
  fluxRoot: string;
  terraformFolder: string;
  /** Each is a Flux Kustomization and one that waits for it. */
  edges: [before: string, after: string][];
  spot: boolean;
  /** These pools' budgets replace no drifted node. */
  heldPools: string[];
  blockGroups: string[];
  elasticIps: number;
  /** These are Markdown, from blueprints of their own. */
  sections: Record<"storage" | "training", string>;
  stsAudience: string;
  /** These EFA groups have a launch template of the user's own. */
  ownTemplates: string[];
  efa: { plugin: App; resource: string; onGroups: boolean; onPools: boolean } | undefined;
}
