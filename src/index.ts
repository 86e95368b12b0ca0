// The API: each command as a function of a repository's folder that returns the command's JSON document.
// Bad input rejects with an InputError. Whatever is exported here keeps working in later releases.
import type { BotReport } from "./bot";
import type { BumpReport } from "./bump";
import type { CheckResult } from "./check";
import type { DiffDocument } from "./diff";
import type { GenerateOptions as AllGenerateOptions, GenerateResult } from "./generate";
import type { Answers } from "./init";
import { workTree } from "./repo/tree";

export { InputError, type Located } from "./report/located";
export { VERSION } from "./version";
export type { Answers as InitOptions, BotReport, BumpReport, CheckResult, DiffDocument, GenerateResult };

export type GenerateOptions = Omit<AllGenerateOptions, "newConfig">;

export interface NetworkOptions {
  /** `HOST: URL`, as with `--mirror`. */
  mirrors?: Record<string, string>;
  /** Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface CheckOptions extends NetworkOptions {
  offline?: boolean;
  paths?: string[];
}

export interface DiffOptions extends NetworkOptions {
  /** Default: `HEAD`. */
  base?: string;
  paths?: string[];
}

export interface BumpOptions extends NetworkOptions {
  only?: string[];
  write?: boolean;
  major?: boolean;
}

export interface PullRequestOptions extends NetworkOptions {
  only?: string[];
  dryRun?: boolean;
}

export async function init(root: string, options: Answers): Promise<GenerateResult> {
  return (await import("./init")).init(root, options);
}

export async function generate(root: string, options: GenerateOptions = {}): Promise<GenerateResult> {
  return (await import("./generate")).generate(root, options);
}

export async function check(root: string, options: CheckOptions = {}): Promise<CheckResult> {
  return (await import("./check")).check(workTree(root), options);
}

export async function diff(root: string, options: DiffOptions = {}): Promise<DiffDocument> {
  const [command, { diffDocument }] = await Promise.all([import("./diff/command"), import("./diff/document")]);
  return diffDocument(await command.diff({ ...options, root }));
}

export async function bump(root: string, options: BumpOptions = {}): Promise<BumpReport> {
  return (await import("./bump/bump")).bump({ ...options, root });
}

/** `bump --pr`. */
export async function keepPullRequests(root: string, options: PullRequestOptions = {}): Promise<BotReport> {
  return (await import("./bot")).keepPullRequests({ ...options, root });
}
