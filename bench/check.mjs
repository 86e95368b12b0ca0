// The rows for `check`. All are in CPU time, and those with charts take the real ones from GITOPS_TEST_CHARTS.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fleetConfig, writeFiles } from "./fixtures.mjs";
import { measure, medians } from "./measure.mjs";
import { seconds, within } from "./table.mjs";

const EXAMPLE = new URL("../examples/gpu-training.yaml", import.meta.url);

/** The flags and the environment that reach the real charts. Undefined when the setting is unset. */
function reachCharts({ coldEnv }) {
  const setting = process.env.GITOPS_TEST_CHARTS?.trim();
  if (!setting) return void console.error("Leaving out the rows that need real charts: GITOPS_TEST_CHARTS is not set.");
  if (setting === "public") return { flags: [], env: { ...process.env, HOME: coldEnv().HOME, XDG_CACHE_HOME: "" } };
  return { flags: setting.split(/\s+/).flatMap((mirror) => ["--mirror", mirror]), env: coldEnv() };
}

/** Generates a repository, and returns a job that checks it. The job's `own` is the CPU time without child processes. */
async function prepareCheck({ tool: [node, program], scratch, folder }, config, { flags, env }) {
  const cwd = writeFiles(folder(), { "gitops.yaml": config });
  await measure([node, program, "generate"], { cwd, env, scratch });
  const usage = join(folder(), "usage.json");
  const hook = `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(usage)}, JSON.stringify(process.cpuUsage())));`;
  const preload = join(writeFiles(folder(), { "usage.cjs": hook }), "usage.cjs");
  return async () => {
    const cost = await measure([node, "--require", preload, program, "check", "--json", ...flags], {
      cwd,
      env,
      scratch,
    });
    const { user, system } = JSON.parse(readFileSync(usage, "utf8"));
    const { complete, clusters } = JSON.parse(cost.stdout);
    assert.ok(complete || flags.includes("--offline"), "a chart was not rendered");
    return { ...cost, own: (user + system) / 1e6, clusters: clusters.length };
  };
}

export async function check(bench) {
  const charts = reachCharts(bench);
  if (!charts) return [];
  const checking = await prepareCheck(bench, readFileSync(EXAMPLE, "utf8"), charts);
  await checking();
  const [{ cpu, own }] = await medians(bench.runs, [checking]);
  return [
    within("`check` on the gpu-training example: CPU", seconds, cpu, ["its `helm` and `kustomize`", cpu - own], 2.5),
  ];
}

export async function* fleet(bench) {
  const ways = [
    ["`check --offline`", { flags: ["--offline"], env: bench.coldEnv() }],
    ["`check`", reachCharts(bench)],
  ];
  for (const [command, way] of ways.filter(([, way]) => way)) {
    const ten = await prepareCheck(bench, fleetConfig(10), way);
    const hundred = await prepareCheck(bench, fleetConfig(100), way);
    await ten();
    const [small] = await medians(Math.min(bench.runs, 3), [ten]);
    const large = await hundred();
    assert.deepEqual([small.clusters, large.clusters], [10, 100]);
    yield within(`${command}, 100 clusters: CPU`, seconds, large.cpu, ["10:", small.cpu], 11);
  }
}
