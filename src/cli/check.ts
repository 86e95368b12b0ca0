import { relative, sep } from "node:path";
import { readText, type Tree } from "../base/tree";
import { CONFIG_LIMITS } from "../base/yaml-limits";
import { examples, repeatable, type DefineCommand } from "./command";
import type { Context, ExitCode } from "./context";

interface Flags {
  offline?: boolean;
  strict?: boolean;
  path?: string[];
}

const CREDENTIAL = /:\/\/[^\s/]+@|(?:pas+w(?:or)?d|token|secret|api_?key)\w*["']?\s*[:=]/i;

/** No line is quoted from a file that may hold a Secret's data, nor one that looks like a credential. */
function quotable(tree: Tree, file: string): string | undefined {
  if (!/\.(ya?ml|tf)$/.test(file) || (tree.size(file) ?? 0) > CONFIG_LIMITS.bytes) return undefined;
  const text = readText(tree, file);
  if (!text || /\bSecret\b|secretGenerator/.test(text)) return undefined;
  return text.replace(/.+/g, (line) => (CREDENTIAL.test(line) ? "" : line));
}

async function runCheck(context: Context, { offline, strict, path: paths }: Flags): Promise<ExitCode> {
  const { check } = await import("../commands/check");
  const { checkText, mergedFindings } = await import("../commands/check/text");
  const { annotation, withoutCommands } = await import("../commands/check/annotations");
  const run = context.startRun({ offline, paths });
  const { root, tree, env } = run;
  const result = await check(run);

  const inActions = env.GITHUB_ACTIONS === "true";
  const folder = relative(env.GITHUB_WORKSPACE ?? root, root).replaceAll(sep, "/");
  const annotations = inActions
    ? mergedFindings(result).map((one) => annotation(one, folder.startsWith("..") ? "" : folder))
    : [];
  context.result(result, () => {
    const text = checkText(result, context.paint, (file) => quotable(tree, file));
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
