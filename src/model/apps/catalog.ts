// The built-in apps: one folder each under blueprints/apps, described by its chart.json.
import { blueprintFiles } from "../../base/assets";
import type { DataMap } from "../../base/data";

export const DEFAULT_NAMESPACE = "kube-system";

export const KARPENTER = "karpenter";
export const KARPENTER_CRD = "karpenter-crd";
export const NFD = "node-feature-discovery";
export const EFA_PLUGIN = "aws-efa-k8s-device-plugin";
export const NVIDIA_PLUGIN = "nvidia-device-plugin";
export const NEURON_PLUGIN = "neuron-device-plugin";

export interface ChartFacts {
  repository: string;
  /** The name of its HelmRepository. */
  source: string;
  chart: string;
  /** What a new cluster starts with. */
  version?: string;
  /** The app whose repository, version and namespace this one shares. It is on whenever that one is. */
  follows?: string;
  dependsOn?: string[];
  /** What Helm does with the chart's `crds/` folder. Default: `CreateReplace`. */
  crds?: "Skip";
  /** Its release holds CRDs, so it is never uninstalled or rolled back. */
  keep?: true;
  /** Its `config/` Kustomization leaves its objects behind when the app is removed. */
  orphanConfig?: true;
  /** Values that are the same in every cluster. */
  values?: DataMap;
  /** Comments for derived values, by dotted key. */
  notes?: Record<string, string>;
}

let catalog: Map<string, ChartFacts> | undefined;

export function builtInApps(): Map<string, ChartFacts> {
  return (catalog ??= new Map(
    Object.entries(blueprintFiles()).flatMap(([path, text]) => {
      const name = /^apps\/([^/]+)\/chart\.json$/.exec(path)?.[1];
      return name ? [[name, JSON.parse(text) as ChartFacts] as const] : [];
    }),
  ));
}
