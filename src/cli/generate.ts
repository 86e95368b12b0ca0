import type { GenerateOptions } from "../commands/generate/result";
import { examples, repeatable, type DefineCommand } from "./command";

export const defineGenerate: DefineCommand = (program, start) => {
  program
    .command("generate")
    .description("Bring the files in line with gitops.yaml, keeping hand edits")
    .option("--check", "write nothing; exit 1 when a file would change")
    .option("--dry-run", "write nothing; print the diff")
    .option("--keep <path>", "keep your file; for a folder, settle its conflicts so (repeatable)", repeatable)
    .option("--overwrite <path>", "take our file; for a folder, settle its conflicts so (repeatable)", repeatable)
    .option("--allow-destroy", "accept changes that remove or replace clusters, nodes or apps")
    .addHelpText(
      "after",
      examples(
        "gitops-init generate",
        "gitops-init generate --dry-run",
        "gitops-init generate --keep terraform/research/eks.tf",
        "gitops-init generate --allow-destroy",
      ),
    )
    .action((options: GenerateOptions) =>
      start(async (context) => {
        const [{ generate }, { reportGeneration }] = await Promise.all([
          import("../commands/generate"),
          import("./generate-report"),
        ]);
        return reportGeneration(context, await generate(context.root, options));
      }),
    );
};
