import { createVarOption, examples, repeatable, type DefineCommand } from "./command";
import type { Context, ExitCode } from "./context";

interface Flags {
  to?: string;
  write?: boolean;
  path?: string[];
  var?: string[];
}

async function runUpgrade(context: Context, cluster: string | undefined, flags: Flags): Promise<ExitCode> {
  const { upgrade } = await import("../commands/upgrade");
  const { formatUpgrade } = await import("../commands/upgrade/text");
  const run = context.startRun({ paths: flags.path, var: flags.var });
  const report = await upgrade(run, { cluster, to: flags.to, write: flags.write });
  context.result(report, () => formatUpgrade(report, run.now, context.paint));
  return report.blockers.length > 0 || report.downloadFailed || report.notWritten ? 1 : 0;
}

export const defineUpgrade: DefineCommand = (program, start) => {
  program
    .command("upgrade")
    .description("list the steps to the next Kubernetes minor, and write the first")
    .argument("[cluster]", "needed when the repository has several")
    .option("--to <version>", "the Kubernetes minor to reach (default: the next)")
    .option("--write", "make the first step that remains, in the config and the files")
    .option("--path <dir>", "a Flux root, as given to `flux bootstrap` (repeatable; default: all)", repeatable)
    .addOption(createVarOption())
    .addHelpText(
      "after",
      examples("gitops-init upgrade", "gitops-init upgrade dev --to 1.36", "gitops-init upgrade dev --write"),
    )
    .action((cluster: string | undefined, flags: Flags) => start((context) => runUpgrade(context, cluster, flags)));
};
