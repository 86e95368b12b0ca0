import { refusal } from "../base/located";
import { examples, repeatable, type DefineCommand } from "./command";
import type { Context, ExitCode } from "./context";

interface Flags {
  write?: boolean;
  major?: boolean;
  pr?: boolean;
  dryRun?: boolean;
  only?: string[];
}

async function runBump(context: Context, { write, major = false, pr, dryRun = false, only }: Flags): Promise<ExitCode> {
  if (write && pr) throw refusal("--write and --pr do not go together", "Use --write here, or --pr for pull requests.");
  if (pr) return (await import("./bump-pr")).bumpPullRequests(context, { dryRun, only });
  const [{ bump }, { bumpText }] = await Promise.all([
    import("../commands/bump/bump"),
    import("../commands/bump/text"),
  ]);
  const run = context.startRun();
  run.progress("Looking up versions");
  const report = await bump(run, { only, major, write: write && !dryRun });
  context.faults("warning", report.warnings);
  context.result(report, () => bumpText(report, major, context.paint));
  return report.errors.length > 0 ? 1 : 0;
}

export const defineBump: DefineCommand = (program, start) => {
  program
    .command("bump")
    .description("List newer versions of what the repository pins; apply them, or open pull requests.")
    .option("--write", "edit the versions in the work tree")
    .option("--major", "with --write, take new majors too")
    .option("--pr", "open, update and close pull requests on GitHub")
    .option("--dry-run", "write nothing; with --pr, print each pull request")
    .option("--only <name>", "only the pins of this name (repeatable)", repeatable)
    .addHelpText(
      "after",
      examples("gitops-init bump", "gitops-init bump --write --only karpenter", "gitops-init bump --pr --dry-run"),
    )
    .action((flags: Flags) => start((context) => runBump(context, flags)));
};
