// Measures the installed package and prints a Markdown table. docs/benchmarks.md has the method.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Argument, program } from "commander";
import { check, fleet } from "./check.mjs";
import { serveCharts } from "./fixtures.mjs";
import { diff, generate, install, lookup, scale } from "./rows.mjs";

const PARTS = { lookup, scale, install, generate, diff, check, fleet };

program
  .name("npm run bench --")
  .addArgument(new Argument("[parts...]", "what to measure; default: all").choices(Object.keys(PARTS)))
  .option("--cpu", "compare CPU time in every row, for a machine that is busy")
  .option("--runs <count>", "runs to take each median from", (text) => Math.max(parseInt(text) || 1, 1), 5)
  .parse();

const scratch = mkdtempSync(join(tmpdir(), "gitops-bench-"));
const folder = () => mkdtempSync(join(scratch, "folder-"));
const charts = await serveCharts();

/** A new home, so that every cache is cold and no setting or credential of the user's is seen. */
function coldEnv() {
  const proxies = { HTTP_PROXY: charts.url, HTTPS_PROXY: charts.url, NO_PROXY: "127.0.0.1" };
  return { PATH: process.env.PATH, HOME: folder(), LC_ALL: "C", ...proxies };
}

/** Packs and installs the project as a user would get it. */
function installPackage() {
  const [packed, prefix] = [folder(), folder()];
  const npm = (...args) => execFileSync("npm", args, { cwd: fileURLToPath(new URL("..", import.meta.url)) });
  npm("pack", "--silent", "--pack-destination", packed);
  npm("install", "--silent", "--offline", "--no-audit", "--prefix", prefix, join(packed, readdirSync(packed)[0]));
  return join(prefix, "node_modules");
}

try {
  const modules = installPackage();
  const { cpu, runs } = program.opts();
  const tool = [process.execPath, join(modules, "gitops-init/dist/gitops-init.cjs")];
  const bench = { tool, modules, scratch, folder, coldEnv, charts, runs, clock: cpu ? "cpu" : "wall" };
  const big = (charts.indexFor("big").body.length / 1e6).toFixed(1);
  console.log(`Node.js ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}. The big index is ${big} MB.`);
  console.log(`Time is ${cpu ? "CPU time in every row" : "wall time, except in the rows that say CPU"}.\n`);
  console.log("| Work | Ours | Compared with | Ratio | Target | Holds |\n|---|---|---|---|---|---|");
  for (const part of program.args.length > 0 ? program.args : Object.keys(PARTS)) {
    for await (const row of await PARTS[part](bench)) {
      const holds = row.pop();
      console.log(`| ${row.join(" | ")} | ${holds ? "yes" : "NO"} |`);
      if (!holds) process.exitCode = 1;
    }
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
} finally {
  charts.close();
  rmSync(scratch, { recursive: true, force: true });
}
