import { relative, sep } from "node:path";
import { groupBy } from "../base/data";
import { memoize } from "../base/once";
import { createClusterOption, createVarOption, examples, repeatable, type DefineCommand } from "./command";
import type { ClusterFlags, Context, ExitCode } from "./context";

interface Flags extends ClusterFlags {
  offline?: boolean;
  strict?: boolean;
  base?: string;
  path?: string[];
}

async function runCheck(context: Context, flags: Flags): Promise<ExitCode> {
  const { strict, base } = flags;
  const { check } = await import("../commands/check");
  const { checkText, mergedFindings } = await import("../commands/check/text");
  const { annotation, withoutCommands } = await import("../commands/check/annotations");
  const { readQuotable } = await import("../commands/check/excerpt");
  const run = context.startRun({ ...flags, paths: flags.path });
  const { root, tree, env } = run;
  const result = await check(run, { base });

  const inActions = env.GITHUB_ACTIONS === "true";
  const folder = relative(env.GITHUB_WORKSPACE ?? root, root).replaceAll(sep, "/");
  const annotations = inActions
    ? [...groupBy(result.findings, ({ file }) => file).values()]
        .flatMap((findings) => mergedFindings({ ...result, findings }))
        .map((one) => annotation(one, folder.startsWith("..") ? "" : folder))
    : [];
  context.result(result, () => {
    const text = checkText(
      result,
      context.paint,
      memoize((file) => readQuotable(tree, file)),
    );
    return inActions ? [...annotations, withoutCommands(text)].join("\n") : text;
  });
  // The runner reads commands from stderr too, which leaves stdout to the document.
  if (context.json) for (const line of annotations) context.note(line);
  return result.downloadFailed || result.findings.some(({ severity }) => strict || severity === "error") ? 1 : 0;
}

export const defineCheck: DefineCommand = (program, start) => {
  program
    .command("check")
    .description("find what would merge green and fail on the cluster")
    .option("--offline", "download no chart, and run only the rules that need none")
    .option("--base <ref>", "also judge the step from this git ref")
    .option("--strict", "exit 1 on warnings too")
    .option("--path <dir>", "a Flux root, as given to `flux bootstrap` (repeatable; default: all)", repeatable)
    .addOption(createClusterOption())
    .addOption(createVarOption())
    .addHelpText(
      "after",
      examples(
        "gitops-init check",
        "gitops-init check --base origin/main",
        "gitops-init check --offline --strict",
        "gitops-init check --path clusters/production --json",
      ),
    )
    .action((flags: Flags) => start((context) => runCheck(context, flags)));
};
