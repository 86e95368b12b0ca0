import { Option, type Command } from "commander";
import type { Context, ExitCode } from "./context";

/** Runs a command's action with the shared flags applied. */
export type Start = (action: (context: Context) => ExitCode | Promise<ExitCode>) => Promise<void>;

/**
 * Adds a command and its flags. Every command's file is loaded at start-up, so it imports its real work inside the
 * action, with `await import()`.
 */
export type DefineCommand = (program: Command, start: Start) => void;

/** Collects a repeatable flag. */
export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const createClusterOption = (): Option =>
  new Option("--cluster <key>", "only this cluster (repeatable; default: all)").argParser(repeatable);

/** The form is judged later, because commander's own error would repeat the value, which may be a secret. */
export const createVarOption = (): Option =>
  new Option("--var <name=value>", "a stand-in for a variable that only the cluster knows (repeatable)").argParser(
    repeatable,
  );

export const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
