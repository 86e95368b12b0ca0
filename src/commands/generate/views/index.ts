// The view that each blueprint reads as `it`. A test type-checks every template against its line here.
import type { Queue } from "../../../model/cluster/queue";
import type { EbsStorage } from "../../../model/cluster/storage";
import type * as flux from "./flux";
import type * as repository from "./repository";
import type * as terraform from "./terraform";
import type * as training from "./training";

export interface BlueprintViews {
  [name: `apps/${string}/config/${string}`]: flux.AppConfigView;
  [name: `apps/${string}/config/each-pool.yaml`]: flux.PoolConfigView;
  "init/gitops.yaml": repository.NewConfigView;
  "kubernetes/README.md": flux.RunbookView;
  "kubernetes/apps/helmrelease.yaml": flux.ReleaseView;
  "kubernetes/apps/ks.yaml": flux.AppView;
  "kubernetes/apps/namespace.yaml": { name: string; yields: boolean };
  "kubernetes/apps/source.yaml": flux.GitSourceView;
  "kubernetes/flux/cluster.yaml": { kubernetesVersion: string };
  "kubernetes/flux/flux-system/kustomization.yaml": flux.FluxSystemView;
  "kubernetes/flux/sources/source.yaml": flux.HelmSourceView;
  "kubernetes/ks.yaml": training.FolderKustomizationView;
  "kubernetes/kustomization.yaml": { resources: string[] };
  "kubernetes/queues/flavors.yaml": training.FlavorsView;
  "kubernetes/queues/queue.yaml": Queue;
  "kubernetes/storage/claims.yaml": training.ClaimsView;
  "kubernetes/storage/class.yaml": EbsStorage;
  "kubernetes/storage/runbook.md": training.StorageRunbookView;
  "kubernetes/tests/nccl.yaml": training.NcclView;
  "kubernetes/training.md": training.TrainingRunbookView;
  "repository/.github/workflows/gitops-bump.yaml": repository.WorkflowView & {
    schedule: string;
    hasTeamReviewers: boolean;
  };
  "repository/.github/workflows/gitops-check.yaml": repository.WorkflowView & { terraformVersion: string | undefined };
  "repository/.github/workflows/gitops-terraform.yaml": repository.TerraformWorkflowView;
  "repository/README.md": { configFile: string; command: string };
  "repository/terraform/.gitignore": Record<never, never>;
  "terraform/ci.tf": { key: string; roles: terraform.CiRoleView[] };
  "terraform/efa.tf": { efaSets: terraform.EfaSetView[] };
  "terraform/eks.tf": terraform.EksView;
  "terraform/iam.tf": terraform.IamView;
  "terraform/karpenter.tf": terraform.KarpenterView;
  "terraform/launch-templates.tf": { efa: boolean; lookups: { label: string; id: string }[] };
  "terraform/node-only-zones.tf": terraform.NodeOnlyZonesView;
  "terraform/outputs.tf": { region: string; karpenter: boolean };
  "terraform/providers.tf": { region: string; tags: Record<string, string> };
  "terraform/storage.tf": training.LustreTerraformView;
  "terraform/versions.tf": terraform.VersionsView;
  "terraform/vpc.tf": terraform.VpcView;
}

/** Every template also has these. */
export interface TemplateFunctions {
  hasKeys: (map: object) => boolean;
  /** Leaves a slot for a version that a bump or a hand edit may change. */
  version: (id: string, value: string) => string;
}
