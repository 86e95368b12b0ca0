// The API: each command as a function of a repository's folder that returns the command's JSON document.
// Bad input rejects with an InputError. Whatever is exported here keeps working in later releases.
import type { BotReport } from "./commands/bot";
import type { BuildResult } from "./commands/build";
import type { UpgradeReport } from "./commands/upgrade";
import type { BumpReport } from "./commands/bump";
import type { CheckResult } from "./commands/check";
import type { DiffDocument } from "./commands/diff/document";
import type { GenerateOptions as AllGenerateOptions, GenerateResult } from "./commands/generate";
import type { Answers } from "./commands/init";
import { startRun } from "./model/run";

export { InputError, type Located } from "./base/located";
export { VERSION } from "./base/build-version";
export type { Answers as InitOptions, BotReport, BumpReport, CheckResult, DiffDocument, GenerateResult };

export type { BuildResult, UpgradeReport };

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
  /** A git ref. The step from it is judged too. */
  base?: string;
  /** As with `--cluster`. */
  clusters?: string[];
  /** As with `--var`. */
  variables?: Record<string, string>;
}

export interface DiffOptions extends NetworkOptions {
  /** Default: `HEAD`. */
  base?: string;
  paths?: string[];
  /** As with `--cluster`. */
  clusters?: string[];
  /** As with `--var`. */
  variables?: Record<string, string>;
}

export interface BuildOptions extends NetworkOptions {
  only?: string[];
  offline?: boolean;
  paths?: string[];
  clusters?: string[];
  variables?: Record<string, string>;
}

export interface BumpOptions extends NetworkOptions {
  only?: string[];
  write?: boolean;
  major?: boolean;
}

export interface UpgradeOptions extends NetworkOptions {
  cluster?: string;
  to?: string;
  write?: boolean;
}

export interface PullRequestOptions extends NetworkOptions {
  only?: string[];
  dryRun?: boolean;
}

export async function init(root: string, options: Answers): Promise<GenerateResult> {
  return (await import("./commands/init")).init(root, options);
}

export async function generate(root: string, options: GenerateOptions = {}): Promise<GenerateResult> {
  return (await import("./commands/generate")).generate(root, options);
}

export async function check(root: string, options: CheckOptions = {}): Promise<CheckResult> {
  return (await import("./commands/check")).check(startRun({ ...options, root }), options);
}

export async function diff(root: string, options: DiffOptions = {}): Promise<DiffDocument> {
  const [command, { diffDocument }] = await Promise.all([
    import("./commands/diff"),
    import("./commands/diff/document"),
  ]);
  return diffDocument(await command.diff(startRun({ ...options, root }), options.base));
}

export async function build(root: string, options: BuildOptions = {}): Promise<BuildResult> {
  return (await import("./commands/build")).build(startRun({ ...options, root }), options);
}

export async function bump(root: string, options: BumpOptions = {}): Promise<BumpReport> {
  return (await import("./commands/bump/bump")).bump(startRun({ ...options, root }), options);
}

export async function upgrade(root: string, options: UpgradeOptions = {}): Promise<UpgradeReport> {
  return (await import("./commands/upgrade")).upgrade(startRun({ ...options, root }), options);
}

/** `bump --pr`. */
export async function keepPullRequests(root: string, options: PullRequestOptions = {}): Promise<BotReport> {
  return (await import("./commands/bot")).keepPullRequests({ ...options, root }, options);
}
