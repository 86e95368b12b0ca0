// The peer: Renovate 44 on Node.js 24, installed once outside the checkout.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { measure } from "./measure.mjs";

const FOLDER =
  process.env.GITOPS_BENCH_PEER ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "gitops-init-bench");

function node24() {
  if (process.versions.node.startsWith("24.")) return process.execPath;
  const prefix = join(FOLDER, "node24");
  const args = ["create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", "nodejs=24"];
  try {
    if (!existsSync(prefix)) execFileSync("micromamba", args, { stdio: ["ignore", 2, 2] });
  } catch {
    throw new Error("Renovate needs Node.js 24. Run the benchmark with it, or install micromamba, which can get it.");
  }
  return join(prefix, "bin/node");
}

export function installRenovate() {
  const node = node24();
  const modules = join(FOLDER, "renovate/node_modules");
  const manifest = join(modules, "renovate/package.json");
  if (!existsSync(manifest)) {
    const args = [
      "install",
      "--prefix",
      dirname(modules),
      "--no-audit",
      "--no-fund",
      "--ignore-scripts",
      "renovate@44",
    ];
    const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
    execFileSync("npm", args, { env, stdio: ["ignore", 2, 2] });
  }
  const { version, bin } = JSON.parse(readFileSync(manifest, "utf8"));
  return { version, modules, command: [node, join(modules, "renovate", bin.renovate)] };
}

/** Its cost, and each update that it found as `chart version`. `env.HOME` must be a new folder. */
export async function renovateLookup({ command }, { cwd, env, scratch }) {
  const report = join(env.HOME, "report.json");
  const config = {
    enabledManagers: ["flux"],
    flux: { managerFilePatterns: ["/\\.yaml$/"] },
    requireConfig: "ignored",
    // On a busy machine its parsing can outlast its own request timeout, and it would then miss updates.
    hostRules: [{ timeout: 3_600_000 }],
    baseDir: env.HOME,
    reportType: "file",
    reportPath: report,
  };
  // By default it may ask cloud providers' metadata services where it is running.
  const offline = {
    RENOVATE_USE_CLOUD_METADATA_SERVICES: "false",
    OTEL_NODE_RESOURCE_DETECTORS: "none",
    AWS_EC2_METADATA_DISABLED: "true",
  };
  const cost = await measure([...command, "--platform=local", "--dry-run=lookup", "--onboarding=false"], {
    cwd,
    scratch,
    env: { ...env, ...offline, RENOVATE_CONFIG: JSON.stringify(config), LOG_LEVEL: "warn" },
  });
  const files = JSON.parse(readFileSync(report, "utf8")).repositories.local.packageFiles.flux;
  const found = files.flatMap(({ deps }) =>
    deps.flatMap(({ depName, updates = [] }) => updates.map(({ newValue }) => `${depName} ${newValue}`)),
  );
  return { ...cost, found: found.sort() };
}
