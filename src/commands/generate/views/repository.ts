// The views of the files at the top of a repository.

export interface NewConfigView {
  schema: string;
  apiVersion: string;
  github: string | undefined;
  name: string;
  region: string;
  kubernetesVersion: string;
  admins: string[];
  preset: "gpu" | "cpu" | "training";
  /** The GPU nodes of a preset go into this zone, and so does its file system. */
  gpuZone: string;
}

export interface WorkflowView {
  branch: string;
  /** The workflow installs this package. Without it, the workflow runs the pinned build. */
  tool: string | undefined;
  /** This starts gitops-init in a shell. */
  command: string;
  /** The commands run in this folder of a larger repository. Empty at the top. */
  folder: string;
  /** Follows the workflow's name, where another folder has the plain one. */
  suffix: string;
}

export interface TerraformWorkflowView {
  key: string;
  name: string;
  region: string;
  /** The root module's folder, from the top of the repository. */
  root: string;
  /** These two are written in the syntax of GitHub's filters. */
  branchPattern: string;
  pathPattern: string;
  audience: string;
  terraformVersion: string;
  apply: { environment: string } | undefined;
  jobs: { id: "plan" | "apply"; arn: string; sessionSeconds: number }[];
}
