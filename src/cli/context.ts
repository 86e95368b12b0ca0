import { refusal, type Located } from "../base/located";
import { formatLocated, painterFor, type Paint } from "../base/terminal";
import { workTree } from "../base/tree";
import { readQuotable } from "../commands/check/excerpt";
import { startRun, type Run, type RunOptions } from "../model/run";

/** The values of `--cluster` and `--var`, as they were typed. */
export interface ClusterFlags {
  cluster?: string[];
  var?: string[];
}

/** What every command gets: the flags that all share, and the terminal. */
export interface Context {
  /** The repository, absolute. */
  root: string;
  json: boolean;
  env: NodeJS.ProcessEnv;
  /** Colours for stdout. */
  paint: Paint;
  /** What the flags and the terminal give a run. */
  runOptions: RunOptions;
  /** Reads the config, and so throws an InputError when it or a flag is not valid. */
  startRun(flags?: Pick<RunOptions, "paths" | "offline"> & ClusterFlags): Run;
  /** The same for another repository. */
  at(root: string): Context;
  /** Prints the result on stdout: `document` with `--json`, else the text. */
  result(document: object, text: () => string): void;
  /** A line on stderr. */
  note(text: string): void;
  /** Located messages on stderr, each with the line it points at. */
  faults(severity: "error" | "warning", faults: Located[]): void;
}

/** 0 is success; 1 means the command ran and found something. Bad input throws an InputError, which exits 2. */
export type ExitCode = 0 | 1;

function sourceReader(root: string): (file: string) => string | undefined {
  const sources = new Map<string, string | undefined>();
  return (file) => {
    try {
      if (!sources.has(file)) sources.set(file, readQuotable(workTree(root), file));
    } catch {
      // The message stands without its excerpt.
    }
    return sources.get(file);
  };
}

function parseVariable(flag: string): [string, string] {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(flag) ?? [];
  if (name !== undefined && value !== undefined) return [name, value];
  // Nothing of the flag is repeated: it may hold a password.
  throw refusal(
    "--var needs NAME=VALUE, with a name of letters, digits and underscores that starts with no digit",
    "For example: --var CLUSTER_DOMAIN=example.com",
  );
}

export function createContext(root: string, json: boolean, mirrors: Record<string, string>): Context {
  const { env, stdout, stderr } = process;
  const note = (text: string): void => void stderr.write(`${text}\n`);
  const progress = (text: string): void => {
    if (stderr.isTTY) note(painterFor(stderr, env)("dim", text));
  };
  const runOptions = { root, mirrors, env, progress };
  return {
    root,
    json,
    runOptions,
    startRun({ paths, offline, cluster: clusters, var: assignments = [] } = {}) {
      const variables = Object.fromEntries(assignments.map(parseVariable));
      return startRun({ ...runOptions, paths, offline, clusters, variables });
    },
    env,
    note,
    paint: painterFor(stdout, env),
    at: (other) => createContext(other, json, mirrors),
    result(document, text) {
      const output = json ? JSON.stringify(document, null, 2) : text();
      if (output) stdout.write(output.endsWith("\n") ? output : `${output}\n`);
    },
    faults(severity, faults) {
      const sourceOf = sourceReader(root);
      for (const fault of faults) note(formatLocated(fault, severity, painterFor(stderr, env), sourceOf(fault.file)));
    },
  };
}
