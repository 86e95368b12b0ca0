import { parseConfig } from "../../src/model/config/load";
import { fillSlots } from "../../src/commands/generate/file";
import { renderRepository } from "../../src/commands/generate/render";
import { InputError } from "../../src/base/located";
import { judgeConfig } from "../../src/judge/config";

/** A config with one cluster, `c`, whose own keys start on line 5. */
export function oneCluster(body = "", region = "us-west-2") {
  const own = body.split("\n").map((line) => `    ${line}\n`);
  return `apiVersion: gitops-init/v1\nclusters:\n  c:\n    region: ${region}\n${own.join("")}`;
}

export function resolve(text: string) {
  const config = parseConfig("gitops.yaml", text);
  const { clusters, warnings } = judgeConfig(config);
  return { config, clusters, cluster: clusters[0], warnings: [...config.warnings, ...warnings] };
}

/** The faults for which something is refused. Any other exception is a crash, and passes through. */
export function refusalsOf(action: () => unknown) {
  try {
    action();
    return [];
  } catch (error) {
    if (error instanceof InputError) return error.errors;
    throw error;
  }
}

export const faultsIn = (text: string) => refusalsOf(() => resolve(text));

/** The text of each generated file, by path. */
export function rendered(text: string) {
  const { config, clusters } = resolve(text);
  return Object.fromEntries(
    renderRepository(config, clusters, "", { folder: "", up: "", suffix: "" }).map((file) => [
      file.path,
      fillSlots(file.template, file.versions),
    ]),
  );
}
