import { printable } from "../base/terminal";
import { createClusterOption, createVarOption, examples, repeatable, type DefineCommand } from "./command";
import type { ClusterFlags, Context, ExitCode } from "./context";

interface BuildFlags extends ClusterFlags {
  only?: string[];
  path?: string[];
  offline?: boolean;
}

async function runBuild(context: Context, flags: BuildFlags): Promise<ExitCode> {
  const { build } = await import("../commands/build");
  const { writeStream } = await import("../commands/build/stream");
  const result = await build(context.startRun({ ...flags, paths: flags.path }), flags);
  context.result(result, () => writeStream(result.objects));
  context.faults("warning", result.warnings);
  for (const { cluster, name, reason, failed } of result.skipped) {
    context.note(printable(`${failed ? "error" : "left out"}: ${cluster}: ${name}: ${reason}`));
  }
  return result.skipped.some(({ failed }) => failed) ? 1 : 0;
}

export const defineBuild: DefineCommand = (program, start) => {
  program
    .command("build")
    .description("print what Flux would apply, with charts rendered and Secret data hidden")
    .option("--only <name>", "only this HelmRelease or Kustomization (repeatable)", repeatable)
    .option("--path <dir>", "a Flux root, as given to `flux bootstrap` (repeatable; default: all)", repeatable)
    .option("--offline", "download nothing, and leave out what the charts render")
    .addOption(createClusterOption())
    .addOption(createVarOption())
    .addHelpText(
      "after",
      examples(
        "gitops-init build --cluster production",
        "gitops-init build --only karpenter",
        "gitops-init build --var CLUSTER_DOMAIN=example.com --json",
      ),
    )
    .action((flags: BuildFlags) => start((context) => runBuild(context, flags)));
};
