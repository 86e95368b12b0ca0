// The views of the files for storage, queues and NCCL tests.
import type { Toleration } from "../../../model/cluster/model";
import type { Queue } from "../../../model/cluster/queue";
import type { EbsStorage, LustreStorage, S3Storage } from "../../../model/cluster/storage";
import type { NcclTest } from "../../../model/training/nccl";

export interface FolderKustomizationView {
  name: string;
  /** The folder's path from the top of the git repository, as YAML. */
  path: string;
  dependsOn: string | undefined;
  /** Its variables come from a ConfigMap of its own name, which this Terraform output holds. */
  output: { annotation: string; name: string } | undefined;
}

export interface ClaimsView {
  storage: LustreStorage | S3Storage;
  claims: { namespace: string; volume: string }[];
  requested: string;
}

export interface LustreTerraformView {
  securityGroup: string;
  output: string;
  /** `subnet` is an HCL expression. */
  fileSystems: (LustreStorage & { label: string; subnet: string; title: string; configMap: string })[];
}

export interface StorageRunbookView {
  saveCommand: string;
  /** False with `terraform: false`. */
  builds: boolean;
  classes: EbsStorage[];
  fileSystems: (LustreStorage & { kustomization: string })[];
  buckets: S3Storage[];
}

export interface FlavorsView {
  flavors: { name: string; labels: Record<string, string>; tolerations: Toleration[] }[];
}

export interface NcclView extends NcclTest {
  /** This tells `check` that the file is outside Flux on purpose. */
  annotation: string;
}

export interface TrainingRunbookView {
  region: string;
  builds: boolean;
  tests: (NcclTest & { path: string; subject: string })[];
  /** These sets have GPUs and EFA, and a type whose counts we do not know. */
  untested: string[];
  hasMpiOperator: boolean;
  queues: Queue[];
  hasQueuedGroups: boolean;
  /** The type for the commands that buy a capacity block. Without accelerators, the section is left out. */
  blockType: string | undefined;
}
