import { execFileSync } from "node:child_process";
import { accessSync, constants, existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

/** Each outside program that tests use, and the conda-forge packages that provide it. */
const PACKAGES = {
  helm: ["kubernetes-helm"],
  kustomize: ["kustomize"],
  flux: ["flux"],
  kubectl: ["kubernetes-client"],
  etcd: ["etcd"],
  "kube-apiserver": ["kubernetes-server"],
  "kube-controller-manager": ["kubernetes-server"],
  tofu: ["opentofu"],
  terraform: ["terraform"],
  actionlint: ["actionlint"],
  zizmor: ["zizmor"],
  jq: ["jq"],
  // Not on conda-forge: Debian and Ubuntu package it under this name.
  "docker-registry": [],
};
const PROVIDERS = ["aws", "tls", "time", "cloudinit", "null"].map((name) => `terraform-provider-${name}`);

export type Tool = keyof typeof PACKAGES;

/** The quick tier installs only these. A test that needs another, or a provider, belongs in the slow tier. */
const QUICK_TOOLS: Tool[] = ["helm", "kustomize", "flux", "kubectl", "tofu"];

/** Where missing tools are installed. */
export const TOOLS_PREFIX =
  process.env.GITOPS_TEST_TOOLS ??
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "gitops-init-test-tools");

export const PROVIDER_FOLDER = join(TOOLS_PREFIX, "plugins/registry.terraform.io");

export function which(program: string) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** Puts the tools on PATH, after the user's own, and installs those that the tier needs and lacks. */
export function installTools(tier: "quick" | "slow") {
  process.env.GITOPS_TEST_TOOLS = TOOLS_PREFIX;
  process.env.PATH += delimiter + join(TOOLS_PREFIX, "bin");
  const needed = tier === "quick" ? QUICK_TOOLS : (Object.keys(PACKAGES) as Tool[]);
  const missing = needed.flatMap((tool) => (which(tool) ? [] : PACKAGES[tool]));
  if (tier === "slow" && !existsSync(PROVIDER_FOLDER)) missing.push(...PROVIDERS);
  const installer = which("micromamba") ?? which("conda");
  if (missing.length === 0 || !installer) return;
  console.log(`Installing from conda-forge into ${TOOLS_PREFIX}: ${missing.join(" ")}`);
  const verb = existsSync(join(TOOLS_PREFIX, "conda-meta")) ? "install" : "create";
  const args = [verb, "-q", "-y", "-p", TOOLS_PREFIX, "--override-channels", "-c", "conda-forge", ...new Set(missing)];
  try {
    execFileSync(installer, args, { stdio: "inherit" });
  } catch {
    console.warn("That failed, so the tests that need those tools will skip.");
  }
}

/** For `describe.skipIf`: says why it skips, and fails in CI instead. */
export function unavailable(what: string, present: boolean) {
  if (present) return false;
  if (process.env.CI) throw new Error(`${what} is missing, and CI must not skip the tests that need it`);
  console.warn(`Skipping the tests that need ${what}: it is not installed`);
  return true;
}

/** `describe.skipIf(lacks("helm", "kustomize"))`. */
export function lacks(...tools: Tool[]) {
  return tools.filter((tool) => unavailable(tool, which(tool) !== undefined)).length > 0;
}

/** An opt-in setting, such as a folder of upstream material. Says so when it is unset. */
export function setting(name: string, purpose: string) {
  const value = process.env[name] || undefined;
  if (!value) console.warn(`Skipping the tests that need ${purpose}: ${name} is not set`);
  return value;
}
