// Runs a workflow's `run` steps as a runner would. Steps that use an action are left out.
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { tempDir, type Repo } from "../support/repo";
import { PROJECT, run } from "../support/run";

interface Step {
  name?: string;
  run?: string;
  if?: string;
  env?: Record<string, string>;
}

export const workflowOf = (repo: Repo, name: string) => parse(repo.read(`.github/workflows/gitops-${name}.yaml`));

/** The workflows' expressions use only operators that mean the same in JavaScript. */
function evaluate(expression: string, contexts: object) {
  const scope = { cancelled: () => false, secrets: {}, vars: {}, steps: { app: { outputs: {} } }, ...contexts };
  return new Function(...Object.keys(scope), `return ${expression}`)(...Object.values(scope));
}

export async function runJob(clone: Repo, name: string, contexts: object, env: Record<string, string>) {
  const expand = (text: string) =>
    text.replace(/\$\{\{(.*?)\}\}/g, (_all, expression) => String(evaluate(expression, contexts)));
  const temp = tempDir("runner");
  const summary = join(temp, "summary.md");
  writeFileSync(summary, "");
  const PATH = process.env
    .PATH!.split(delimiter)
    .filter((folder) => !folder.startsWith(PROJECT))
    .join(delimiter);
  const runner = {
    ...env,
    PATH,
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: summary,
    GITHUB_ACTIONS: "true",
    NODE_PATH: undefined,
  };
  const steps = [];
  for (const step of workflowOf(clone, name).jobs[name].steps as Step[]) {
    if (!step.run || (step.if && expand(step.if) !== "true")) continue;
    const own = Object.entries(step.env ?? {}).map(([key, value]) => [key, expand(value)]);
    const { code, stdout, stderr } = await run("bash", ["-e", "-c", step.run], {
      cwd: clone.dir,
      env: { ...runner, ...Object.fromEntries(own) },
    });
    steps.push({ name: step.name, code, output: stdout + stderr });
  }
  return { steps, summary: readFileSync(summary, "utf8") };
}
