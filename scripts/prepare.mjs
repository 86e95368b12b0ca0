// npm runs this on `npm ci`, `npm pack`, and an install from a folder or a git URL.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { env, execPath } = process;
const node = (...args) => execFileSync(execPath, args, { stdio: ["ignore", 2, 2] });

// With --global, or from a folder, npm does not install what the build needs.
if (!existsSync("node_modules/esbuild")) {
  const local = ["--global=false", "--location=project", "--prefix", ".", "--include=dev", "--dry-run=false"];
  node(env.npm_execpath, "ci", ...local, "--ignore-scripts", "--no-audit", "--no-fund");
}
// For an install from git, npm runs this twice in its clone: to get the dependencies, and then to pack.
const getsDependencies = env._PACOTE_NO_PREPARE_ && env.INIT_CWD && realpathSync(env.INIT_CWD) === realpathSync(".");
if (!getsDependencies) node("scripts/build.mjs", "--types");

// For a global install from git, npm links the package's place to this temporary clone, unpacks through that link,
// and deletes the clone. An empty folder in the link's place gets the package instead.
const packsGitClone =
  env.npm_config_global === "true" && /git-clone\w+$/.test(process.cwd()) && !env._PACOTE_NO_PREPARE_;
const place = join(
  env.npm_config_global_prefix ?? "",
  process.platform === "win32" ? "" : "lib",
  "node_modules/gitops-init",
);
if (
  packsGitClone &&
  lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink() &&
  realpathSync(place) === realpathSync(".")
) {
  unlinkSync(place);
  mkdirSync(place);
}
