// Runs a workflow's `run` steps as a runner would. Steps that use an action are left out.
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parseEnv } from "node:util";
import { parse } from "yaml";
import { tempDir, type Repo } from "../support/repo";
import { PROJECT, run } from "../support/run";

interface Step {
  id?: string;
  name?: string;
  run?: string;
  if?: string;
  env?: Record<string, string>;
}

export const workflowOf = (repo: Repo, name: string) => parse(repo.read(`.github/workflows/gitops-${name}.yaml`));

/** The workflows' expressions use only operators that mean the same in JavaScript. */
function evaluate(expression: string, contexts: object) {
  const scope = { cancelled: () => false, secrets: {}, vars: {}, ...contexts };
  return new Function(...Object.keys(scope), `return ${expression}`)(...Object.values(scope));
}

/** `name` is a workflow whose job has the same name, or `WORKFLOW/JOB`. */
export async function runJob(clone: Repo, name: string, contexts: object, env: Record<string, string>) {
  const [file, id = file] = name.split("/");
  const workflow = workflowOf(clone, file);
  const outputs: Record<string, { outputs: object }> = { app: { outputs: {} } };
  const expand = (text: string) =>
    text.replace(/\$\{\{(.*?)\}\}/g, (_all, expression) =>
      String(evaluate(expression, { ...contexts, steps: outputs }) ?? ""),
    );
  const expandAll = (map: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [key, expand(value)]));
  const temp = tempDir("runner");
  const [summary, output] = [join(temp, "summary.md"), join(temp, "output")];
  writeFileSync(summary, "");
  const PATH = (env.PATH ?? process.env.PATH!)
    .split(delimiter)
    .filter((folder) => !folder.startsWith(PROJECT))
    .join(delimiter);
  const runner = {
    ...env,
    ...workflow.env,
    PATH,
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: summary,
    GITHUB_OUTPUT: output,
    GITHUB_ACTIONS: "true",
    NODE_PATH: undefined,
  };
  const { shell, "working-directory": folder = "" } = workflow.defaults?.run ?? {};
  const steps = [];
  for (const step of workflow.jobs[id].steps as Step[]) {
    const goesOn = step.if ? expand(step.if) === "true" : steps.every(({ code }) => code === 0);
    if (!step.run || !goesOn) continue;
    writeFileSync(output, "");
    const { code, stdout, stderr } = await run("bash", [...(shell ? ["-o", "pipefail"] : []), "-e", "-c", step.run], {
      cwd: join(clone.dir, folder),
      env: { ...runner, ...expandAll(step.env) },
    });
    outputs[step.id ?? ""] = { outputs: parseEnv(readFileSync(output, "utf8")) };
    steps.push({ name: step.name, code, output: stdout + stderr });
  }
  return { steps, summary: readFileSync(summary, "utf8"), outputs: expandAll(workflow.jobs[id].outputs) };
}
