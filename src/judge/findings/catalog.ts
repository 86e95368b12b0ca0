import { NODE_RULES } from "./node-rules";
import { OBJECT_RULES } from "./object-rules";
import { POD_RULES } from "./pod-rules";
import { error, inCharts, warning, type RuleFacts } from "./rule-facts";
import { STEP_RULES } from "./step-rules";

export type { RuleFacts, Severity } from "./rule-facts";

const KARPENTER_RULES = {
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
} satisfies Record<string, RuleFacts>;

const FLUX_RULES = {
  "manifest-invalid": error("A file or Flux object that Flux cannot read"),
  "terraform-invalid": error("A Terraform file in which git has left conflict markers"),
  "build-failed": error("A Flux Kustomization that `kustomize build` refuses"),
  "path-missing": error("A Flux Kustomization or in-repository chart whose path does not exist"),
  "source-missing": error("A source that nothing defines, or a git ref that its repository lacks"),
  "namespace-missing": inCharts(warning("A namespace that nothing creates, in a cluster whose Terraform is generated")),
  "dependency-missing": error("A `dependsOn` entry that nothing defines"),
  "dependency-cycle": error("Kustomizations or releases that wait for each other"),
  "duplicate-object": error("An object that two Flux Kustomizations or releases apply"),
  "duplicate-release": error("Two HelmReleases that manage one Helm release"),
  "manifest-unused": warning("A manifest that nothing includes"),
  "patch-unused": warning("A patch whose target matches no object; a post-renderer's needs its chart"),
  "variable-unset": error("A `${variable}` that `postBuild` does not set"),
} satisfies Record<string, RuleFacts>;

const CONFIG_RULES = {
  "config-drift": error("A file that `generate` would change"),
  "kubernetes-support": warning("A Kubernetes version that is out of EKS standard support"),
  "kubernetes-unknown": warning("A Kubernetes version that is newer than this build's tables"),
  "admins-unset": warning("A cluster without `admins`"),
  "endpoint-open": warning("A public API endpoint without `endpoint.publicCidrs`"),
} satisfies Record<string, RuleFacts>;

/** Every rule. Users name these ids in `check.ignore`, so an id never changes. */
export const RULES = {
  ...POD_RULES,
  ...NODE_RULES,
  ...KARPENTER_RULES,
  ...OBJECT_RULES,
  ...FLUX_RULES,
  ...CONFIG_RULES,
  ...STEP_RULES,
};

/** The rules under the headings of docs/rules.md. */
export const RULE_SECTIONS: Record<string, Record<string, RuleFacts>> = {
  Pods: POD_RULES,
  "Nodes and Terraform": NODE_RULES,
  Karpenter: KARPENTER_RULES,
  "Charts and objects": OBJECT_RULES,
  "Files and Flux": FLUX_RULES,
  "The config": CONFIG_RULES,
  "Steps between two states": STEP_RULES,
};

export type RuleId = keyof typeof RULES;

export const RULE_IDS = Object.keys(RULES) as RuleId[];
