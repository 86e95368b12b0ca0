// Which paths are the generator's. Whatever is read from the state is tested here before it is acted on.

export const STATE_FOLDER = ".gitops";

export const STATE_MARKER = `${STATE_FOLDER}/state.json`;

export const WORKFLOW_FOLDER = ".github/workflows";

export const SCHEMA_FILE = `${STATE_FOLDER}/gitops.schema.json`;

export const isState = (path: string): boolean => path.startsWith(`${STATE_FOLDER}/`);

/** The folders that hold a folder per cluster. */
export const CLUSTER_FOLDERS = ["kubernetes", "terraform"];

const GENERATED = /^((kubernetes|terraform)\/.+|\.github\/workflows\/gitops-[\w-]+\.yaml|README\.md)$/;

/** Relative, with no step that leaves the folder or enters git's own. */
export function isPlainPath(path: string): boolean {
  return !/[\\:]|[^ -~\u00A0-\uFFFF]/.test(path) && path.split("/").every((step) => !/^(\.{0,2}|\.git)$/i.test(step));
}

/** The way up, such as `../../`, for one of our workflows at the top of a larger repository. */
export function wayUpOf(path: string): string | undefined {
  return /^(?:\.\.\/)+(?=\.github\/workflows\/gitops-[\w-]+\.yaml$)/.exec(path)?.[0];
}

export const mayBeGenerated = (path: string): boolean => GENERATED.test(path) && isPlainPath(path);

/** The name of the cluster folder that a file is in, whether or not the config has such a cluster. */
export function clusterFolderOf(path: string): string | undefined {
  return /^(?:kubernetes|terraform)\/([^/]+)\//.exec(path)?.[1];
}

export const terraformFolderOf = (key: string): string => `terraform/${key}`;

export const kubernetesFolderOf = (key: string): string => `kubernetes/${key}`;

/** Nothing leads Flux to this folder. */
export const ncclTestFileOf = (key: string, test: string): string => `${kubernetesFolderOf(key)}/tests/${test}.yaml`;

/** The path for `flux bootstrap`. */
export const fluxRootOf = (key: string): string => `${kubernetesFolderOf(key)}/flux`;

/** The cluster's key, when a Flux root is where `generate` puts one. */
export function keyOfFluxRoot(root: string): string | undefined {
  const key = clusterFolderOf(root);
  return key !== undefined && root === fluxRootOf(key) ? key : undefined;
}
