import { relative, resolve } from "node:path";
import type { Command } from "commander";
import type { Answers } from "../commands/init/answers";
import { refusal } from "../base/located";
import { nearest } from "../base/nearest";
import { examples, repeatable, type DefineCommand } from "./command";
import type { Context, ExitCode } from "./context";

type InitFlags = Partial<Answers> & { fromEksctl?: string; existing?: boolean };

/** `init` is the default command, but a word that stands where a command should is never taken for a folder. */
function checkCommand(program: Command, dir: string | undefined): void {
  if (dir === undefined || program.args[0] === "init") return;
  const near = nearest(
    dir,
    program.commands.map((command) => command.name()),
  );
  const fix = near ? `Did you mean ${near}?` : "To start a repository in a folder, run `gitops-init init FOLDER`.";
  throw refusal(`unknown command "${dir}"`, fix);
}

async function answersFor({ root, env, json }: Context, flags: InitFlags): Promise<Answers> {
  const { checkAnswers } = await import("../commands/init/answers");
  const interactive = process.stdin.isTTY && process.stderr.isTTY && !json && !env.CI;
  checkAnswers(flags, !interactive);
  if (!interactive) {
    return {
      ...(flags as Answers),
      github: flags.github ?? (await import("../commands/init/remote")).githubRemoteOf(root),
    };
  }
  const [{ askForTheRest }, { refuseSecondInit }] = await Promise.all([
    import("../commands/init/ask"),
    import("../commands/generate/first-run"),
  ]);
  refuseSecondInit(root);
  return askForTheRest(flags, root, env);
}

/** `file` is relative to where the command runs, not to the new repository. */
async function runImport(context: Context, root: string, file: string, flags: InitFlags): Promise<ExitCode> {
  const [{ describeImport, initFromEksctl }, { nextSteps }, { reportGeneration }] = await Promise.all([
    import("../commands/init/from-eksctl"),
    import("../commands/init/next-steps"),
    import("./generate-report"),
  ]);
  const result = await initFromEksctl(root, resolve(context.root, file), { ...flags, shownAs: file });
  const steps = (): string => nextSteps(root, relative(process.cwd(), root));
  const text = result.outcome === "written" ? `${describeImport(result, context.paint)}\n\n${steps()}` : "";
  const warnings = [...result.leftOut, ...result.warnings];
  return reportGeneration(context.at(root), result, { text, document: { warnings } });
}

async function runInit(context: Context, flags: InitFlags): Promise<ExitCode> {
  if (flags.existing) {
    throw refusal("--existing needs --from-eksctl", "Without an eksctl file, write `terraform: false` in gitops.yaml.");
  }
  const answers = await answersFor(context, flags);
  const [{ init }, { nextSteps }, { reportGeneration }] = await Promise.all([
    import("../commands/init"),
    import("../commands/init/next-steps"),
    import("./generate-report"),
  ]);
  const result = await init(context.root, answers);
  const text = result.outcome === "written" ? nextSteps(context.root, relative(process.cwd(), context.root)) : "";
  return reportGeneration(context, result, { text });
}

export const defineInit: DefineCommand = (program, start) => {
  program
    .command("init", { isDefault: true })
    .description("Write gitops.yaml, then generate. On a terminal, asks for what the flags leave out")
    .argument("[dir]", "the repository's folder, created if need be (default: the current one)")
    .option("--name <name>", "the cluster's name")
    .option("--region <region>", "its AWS region")
    .option(
      "--preset <gpu|cpu|training>",
      "gpu (the default) adds GPU and EFA nodes, at size zero; training also storage and a queue",
    )
    .option("--github <owner/repo>", "the GitHub repository (default: the git remote's)")
    .option("--admin <arn>", "an IAM role or user with full access (repeatable)", repeatable)
    .option("--from-eksctl <file>", "take the cluster from an eksctl ClusterConfig")
    .option("--existing", "with --from-eksctl: the cluster is running, so write no Terraform")
    .addHelpText(
      "after",
      examples(
        "gitops-init init infra --name research --region us-west-2",
        "gitops-init init --name web --region eu-west-1 --preset cpu --github acme/infra",
        "gitops-init init infra --from-eksctl cluster.yaml --existing",
      ),
    )
    .action((dir: string | undefined, flags: InitFlags) =>
      start((context) => {
        checkCommand(program, dir);
        const root = resolve(context.root, dir ?? ".");
        if (flags.fromEksctl !== undefined) return runImport(context, root, flags.fromEksctl, flags);
        return runInit(context.at(root), flags);
      }),
    );
};
