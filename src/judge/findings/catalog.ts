import { STEP_RULES } from "./step-rules";

export type Severity = "error" | "warning";

export interface RuleFacts {
  /** The usual severity. A finding may be milder where the repository leaves room for doubt. */
  severity: Severity;
  /** It looks inside charts, so `--offline` leaves it out. */
  charts: boolean;
  /** What it finds, as docs/check.md says it. */
  finds: string;
}

const error = (finds: string): RuleFacts => ({ severity: "error", charts: false, finds });
const warning = (finds: string): RuleFacts => ({ severity: "warning", charts: false, finds });
const inCharts = (rule: RuleFacts): RuleFacts => ({ ...rule, charts: true });

/** Every rule. Users name these ids in `check.ignore`, so an id never changes. */
export const RULES = {
  "plugin-missing": inCharts(error("An EFA, GPU or Neuron node on which its device plugin does not run")),
  "plugin-misplaced": inCharts(warning("A device plugin that lands where its device is absent")),
  "plugin-unfit": inCharts(
    warning("An EFA chart older than a node's type, or NVIDIA's plugin with MOFED on beside EFA"),
  ),
  "nfd-worker-missing": inCharts(error("A node on which Node Feature Discovery's worker does not run")),
  "nfd-duplicate": inCharts(warning("A second Node Feature Discovery, such as the one that NVIDIA's chart brings")),
  "controller-unschedulable": inCharts(error("A controller with no node to run on")),
  "flux-unschedulable": error("Flux's own controllers have no node to run on"),

  "node-hardware": error(
    "A Mac, a mix of architectures, accelerators or network card counts, over 20 types in a group, or a fractional GPU in a pool",
  ),
  "node-efa": error("EFA on an instance type that lacks it, across zones, or on one card of many"),
  "node-label": error("A node label that is reserved, or that EKS does not take"),
  "node-taint": error("A taint that is there twice, or whose key is too long for EKS"),
  "node-size": error("A node group whose minimum, desired and maximum sizes are out of order"),
  "node-capacity": error("A reservation that does not fit the capacity type, instance types or zones"),
  "node-volume": error("A node volume that is smaller than the image, or whose size, IOPS or throughput EBS refuses"),
  "node-ami": error("An AMI release that is malformed, or does not fit the Kubernetes version or the instance type"),
  "pool-requirement": error("A NodePool requirement that Karpenter refuses"),

  "karpenter-crd-missing": error("Karpenter without the `karpenter-crd` chart"),
  "karpenter-crd-version": error("`karpenter-crd` at another version than Karpenter"),
  "karpenter-crd-order": error("Karpenter can upgrade before its CRDs do"),
  "karpenter-crd-unprotected": error("A prune, retry or uninstall can delete Karpenter's CRDs, and so every node"),
  "karpenter-kubernetes": error("A Karpenter release that does not support the cluster's Kubernetes version"),
  "karpenter-bad-release": error("A Karpenter release that upstream says to avoid"),
  "karpenter-feature": error("A Karpenter release older than a field that a NodePool or EC2NodeClass uses"),
  "karpenter-module-old": error("A Terraform module too old for Karpenter's IAM needs"),
  "karpenter-class-missing": error("A NodePool whose EC2NodeClass nothing defines"),
  "karpenter-credentials": error("Karpenter without IRSA, and without Pod Identity's association or agent"),
  "karpenter-terraform-mismatch": error(
    "A cluster name, queue, role, service account or discovery tag that differs from the Terraform",
  ),

  "chart-missing": inCharts(error("A chart, or a version of it, that its repository does not have")),
  "render-failed": inCharts(error("A release that `helm template` refuses")),
  "values-unknown": inCharts(warning("A value that the chart does not know")),
  "crds-not-upgraded": inCharts(warning("CRDs in a chart's `crds/` folder that Flux would never upgrade")),
  "resource-invalid": inCharts(error("A custom resource that the pinned version's CRD rejects")),
  "resource-before-crd": inCharts(error("A custom resource that Flux applies before its CRD exists")),

  "manifest-invalid": error("A file or Flux object that Flux cannot read"),
  "terraform-invalid": error("A Terraform file in which git has left conflict markers"),
  "build-failed": error("A Flux Kustomization that `kustomize build` refuses"),
  "path-missing": error("A Flux Kustomization or in-repository chart whose path does not exist"),
  "source-missing": error("A reference to a source that nothing defines"),
  "namespace-missing": inCharts(warning("A namespace that nothing creates, in a cluster whose Terraform is generated")),
  "dependency-missing": error("A `dependsOn` entry that nothing defines"),
  "dependency-cycle": error("Kustomizations or releases that wait for each other"),
  "duplicate-object": error("An object that two Flux Kustomizations or releases apply"),
  "duplicate-release": error("Two HelmReleases that manage one Helm release"),
  "manifest-unused": warning("A manifest that nothing includes"),
  "patch-unused": warning("A patch whose target matches no object; a post-renderer's needs its chart"),
  "variable-unset": error("A `${variable}` that `postBuild` does not set"),

  "config-drift": error("A file that `generate` would change"),
  "kubernetes-support": warning("A Kubernetes version that is out of EKS standard support"),
  "kubernetes-unknown": warning("A Kubernetes version that is newer than this build's tables"),
  "admins-unset": warning("A cluster without `admins`"),
  "endpoint-open": warning("A public API endpoint without `endpoint.publicCidrs`"),

  ...STEP_RULES,
} satisfies Record<string, RuleFacts>;

export type RuleId = keyof typeof RULES;

export const RULE_IDS = Object.keys(RULES) as RuleId[];
