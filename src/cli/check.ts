import { relative, sep } from "node:path";
import { memoize } from "../base/once";
import { examples, repeatable, type DefineCommand } from "./command";
import type { Context, ExitCode } from "./context";

interface Flags {
  offline?: boolean;
  strict?: boolean;
  path?: string[];
}

async function runCheck(context: Context, { offline, strict, path: paths }: Flags): Promise<ExitCode> {
  const { check } = await import("../commands/check");
  const { checkText, mergedFindings } = await import("../commands/check/text");
  const { annotation, withoutCommands } = await import("../commands/check/annotations");
  const { readQuotable } = await import("../commands/check/excerpt");
  const run = context.startRun({ offline, paths });
  const { root, tree, env } = run;
  const result = await check(run);

  const inActions = env.GITHUB_ACTIONS === "true";
  const folder = relative(env.GITHUB_WORKSPACE ?? root, root).replaceAll(sep, "/");
  const annotations = inActions
    ? mergedFindings(result).map((one) => annotation(one, folder.startsWith("..") ? "" : folder))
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
    .option("--strict", "exit 1 on warnings too")
    .option("--path <dir>", "a Flux root, as given to `flux bootstrap` (repeatable; default: all)", repeatable)
    .addHelpText(
      "after",
      examples(
        "gitops-init check",
        "gitops-init check --offline --strict",
        "gitops-init check --path clusters/production --json",
      ),
    )
    .action((flags: Flags) => start((context) => runCheck(context, flags)));
};
