// The rules about a step between two states of a repository, each of which may be valid by itself.

interface StepRule {
  severity: "error" | "warning";
  charts: boolean;
  finds: string;
  /** `check --base` reports it too. The others are only for a reviewer to weigh. */
  fails: boolean;
  fix: string;
}

export const STEP_RULES = {
  "immutable-field": {
    severity: "error",
    charts: true,
    finds: "With `--base`: a change to a field that the API server refuses to change",
    fails: true,
    fix: "Keep the old value, give the object a new name, or delete it by hand when this merges.",
  },
  "release-reinstalled": {
    severity: "error",
    charts: false,
    finds: "With `--base`: a rename or move that makes Flux uninstall a release that stays",
    fails: true,
    fix: "Set `prune: false` on the old Kustomization in a change of its own, and rename it after that.",
  },
  "crd-version-dropped": {
    severity: "error",
    charts: true,
    finds: "With `--base`: a CRD that drops the version in which its objects are stored",
    fails: true,
    fix: "Go through a release that has both versions, and migrate the stored objects there.",
  },
  "object-not-adopted": {
    severity: "error",
    charts: true,
    finds: "With `--base`: a release with `disableTakeOwnership` whose objects exist already",
    fails: true,
    fix: "Remove `disableTakeOwnership`, or give the objects Helm's ownership label and annotations first.",
  },
  "karpenter-stop-skipped": {
    severity: "error",
    charts: false,
    finds: "With `--base`: a Karpenter upgrade past a release at which it must stop",
    fails: true,
    fix: "Upgrade to that release first, in a change of its own.",
  },
  "kubernetes-step": {
    severity: "error",
    charts: false,
    finds: "With `--base`: a Kubernetes version that skips a minor, or goes back",
    fails: true,
    fix: "Move one minor version forward at a time, and apply each step.",
  },
  "karpenter-upgrade": {
    severity: "warning",
    charts: false,
    finds: "With `--base`: a Karpenter upgrade that drifts nodes, or needs steps by hand",
    fails: true,
    fix: "Read https://karpenter.sh/docs/upgrading/upgrade-guide/ before you merge.",
  },
  "values-preserved": {
    severity: "warning",
    charts: false,
    finds: "With `--base`: a new chart version under `upgrade.preserveValues`",
    fails: true,
    fix: "Remove `upgrade.preserveValues`, and keep every value in git.",
  },
  "chart-not-rebuilt": {
    severity: "warning",
    charts: true,
    finds: "With `--base`: a chart in git that changes without a new version",
    fails: true,
    fix: "Raise `version` in its Chart.yaml, or set `reconcileStrategy: Revision`.",
  },
  "pool-nodes-replaced": {
    severity: "warning",
    charts: false,
    finds: "In `diff`: a NodePool that is removed, or whose nodes drift",
    fails: false,
    fix: "Merge it when the pool's jobs can be interrupted.",
  },
  "placement-lost": {
    severity: "warning",
    charts: true,
    finds: "In `diff`: a workload that no longer runs on some nodes",
    fails: false,
    fix: "",
  },
  "privilege-new": {
    severity: "warning",
    charts: true,
    finds: "In `diff`: a new permission, admission webhook or access to the host",
    fails: false,
    fix: "",
  },
  "crd-breaking": {
    severity: "warning",
    charts: true,
    finds: "In `diff`: a CRD change that can break existing objects",
    fails: false,
    fix: "",
  },
  "values-removed": {
    severity: "warning",
    charts: true,
    finds: "In `diff`: a value that you set, and that the new chart no longer has",
    fails: false,
    fix: "",
  },
} satisfies Record<string, StepRule>;

export type StepRuleId = keyof typeof STEP_RULES;

export const isStepRule = (rule: string): rule is StepRuleId => Object.hasOwn(STEP_RULES, rule);
