import { InvalidArgumentError, Option } from "commander";
import { createClusterOption, createVarOption, examples, repeatable, type DefineCommand } from "./command";
import type { ClusterFlags, Context, ExitCode } from "./context";

interface DiffFlags extends ClusterFlags {
  base: string;
  format: "text" | "markdown";
  exitCode?: boolean;
  comment?: number;
  path?: string[];
}

function pullRequestNumber(value: string): number {
  if (!/^#?[1-9]\d{0,9}$/.test(value)) throw new InvalidArgumentError("Give the pull request's number, such as 42.");
  return Number(value.replace("#", ""));
}

async function runDiff(context: Context, flags: DiffFlags): Promise<ExitCode> {
  const { diff } = await import("../commands/diff");
  const { diffDocument, isEmpty } = await import("../commands/diff/document");
  const run = context.startRun({ ...flags, paths: flags.path });
  const result = await diff(run, flags.base);
  let report = "";
  if (!context.json && flags.format === "markdown")
    report = (await import("../commands/diff/markdown")).diffMarkdown(result);
  else if (!context.json) report = (await import("../commands/diff/text")).diffText(result, context.paint);
  try {
    if (flags.comment) {
      const { commentOnPullRequest } = await import("../commands/diff/comment");
      context.note(await commentOnPullRequest(run, result, flags.comment));
    }
  } catch (error) {
    // The report is still of use, but with --json the error is the one document.
    if (!context.json) context.result({}, () => report);
    throw error;
  }
  context.result(diffDocument(result), () => report);
  return result.failed || (flags.exitCode && !(isEmpty(result) && result.complete)) ? 1 : 0;
}

export const defineDiff: DefineCommand = (program, start) => {
  program
    .command("diff")
    .description("show what a change does to the cluster's objects and Terraform, and its risks")
    .option("--base <ref>", "the git ref to compare the work tree with", "HEAD")
    .addOption(new Option("--format <format>", "how to print the report").choices(["text", "markdown"]).default("text"))
    .option("--exit-code", "exit 1 when anything changes, or a changed file cannot be followed")
    .option("--comment <pr-number>", "keep one comment on this pull request up to date", pullRequestNumber)
    .option("--path <dir>", "a Flux root, when it is not found by itself (repeatable)", repeatable)
    .addOption(createClusterOption())
    .addOption(createVarOption())
    .addHelpText(
      "after",
      examples(
        "gitops-init diff",
        "gitops-init diff --base origin/main --exit-code",
        "gitops-init diff --base HEAD^1 --format markdown --comment 42",
      ),
    )
    .action((flags: DiffFlags) => start((context) => runDiff(context, flags)));
};
