import type { Located } from "../report/located";
import { formatLocated, painterFor, type Paint } from "../report/terminal";
import { CONFIG_LIMITS } from "../text/yaml-limits";
import { readText, workTree } from "../repo/tree";

/** What every command gets: the flags that all share, and the terminal. */
export interface Context {
  /** The repository, absolute. */
  root: string;
  json: boolean;
  /** From `--mirror`; they win over the config's. */
  mirrors: Record<string, string>;
  env: NodeJS.ProcessEnv;
  /** Colours for stdout. */
  paint: Paint;
  /** The same for another repository. */
  at(root: string): Context;
  /** Prints the result on stdout: `document` with `--json`, else the text. */
  result(document: object, text: () => string): void;
  /** A line on stderr. */
  note(text: string): void;
  /** A line on stderr, on a terminal only. */
  progress(text: string): void;
  /** Located messages on stderr, each with the line it points at. */
  faults(severity: "error" | "warning", faults: Located[]): void;
}

/** 0 is success; 1 means the command ran and found something. Bad input throws an InputError, which exits 2. */
export type ExitCode = 0 | 1;

function sourceReader(root: string): (file: string) => string | undefined {
  const sources = new Map<string, string | undefined>();
  return (file) => {
    try {
      const tree = workTree(root);
      if (!sources.has(file) && (tree.size(file) ?? 0) <= CONFIG_LIMITS.bytes) sources.set(file, readText(tree, file));
    } catch {
      // The message stands without its excerpt.
    }
    return sources.get(file);
  };
}

export function createContext(root: string, json: boolean, mirrors: Record<string, string>): Context {
  const { env, stdout, stderr } = process;
  const note = (text: string): void => void stderr.write(`${text}\n`);
  return {
    root,
    json,
    mirrors,
    env,
    note,
    paint: painterFor(stdout, env),
    at: (other) => createContext(other, json, mirrors),
    result(document, text) {
      const output = json ? JSON.stringify(document, null, 2) : text();
      if (output) stdout.write(output.endsWith("\n") ? output : `${output}\n`);
    },
    progress(text) {
      if (stderr.isTTY) note(painterFor(stderr, env)("dim", text));
    },
    faults(severity, faults) {
      const sourceOf = sourceReader(root);
      for (const fault of faults) note(formatLocated(fault, severity, painterFor(stderr, env), sourceOf(fault.file)));
    },
  };
}
