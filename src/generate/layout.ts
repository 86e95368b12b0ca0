// Which paths are the generator's. Whatever is read from the state is tested here before it is acted on.

export const STATE_FOLDER = ".gitops";

export const SCHEMA_FILE = `${STATE_FOLDER}/gitops.schema.json`;

export const isState = (path: string): boolean => path.startsWith(`${STATE_FOLDER}/`);

/** The folders that hold a folder per cluster. */
export const CLUSTER_FOLDERS = ["kubernetes", "terraform"];

const GENERATED = /^((kubernetes|terraform)\/.+|\.github\/workflows\/gitops-[\w-]+\.yaml|README\.md)$/;

/** Relative, with no step that leaves the folder or enters git's own. */
export function isPlainPath(path: string): boolean {
  return !/[\\:]|[^ -~\u00A0-\uFFFF]/.test(path) && path.split("/").every((step) => !/^(\.{0,2}|\.git)$/i.test(step));
}

export const mayBeGenerated = (path: string): boolean => GENERATED.test(path) && isPlainPath(path);

export function clusterOf(path: string): string | undefined {
  return /^(?:kubernetes|terraform)\/([^/]+)\//.exec(path)?.[1];
}
