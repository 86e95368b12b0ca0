import { devNull } from "node:os";
import type { Release } from "../flux/model";
import { runProgram, withFiles, type ProgramResult } from "../../base/program";
import { refusal } from "../../base/located";
import { dig } from "../../base/data";
import type { LoadedChart } from "./fetch";
import type { Capabilities } from "./target";

function flagsFor({ object, targetNamespace }: Release, cluster: Capabilities): string[] {
  const isOn = (...path: string[]): boolean => dig(object.value, "spec", ...path) === true;
  const always = (field: string): boolean => isOn("install", field) && isOn("upgrade", field);
  return [
    `--namespace=${targetNamespace}`,
    `--kube-version=${cluster.kubeVersion}`,
    ...cluster.apiVersions.map((version) => `--api-versions=${version}`),
    "--include-crds",
    "--values=values.json",
    ...(isOn("test", "enable") ? [] : ["--skip-tests"]),
    ...(always("disableHooks") ? ["--no-hooks"] : []),
    ...(isOn("install", "disableSchemaValidation") ? ["--skip-schema-validation"] : []),
  ];
}

function tidyMessage(stderr: string): string {
  return stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: /, "")
    .replace(/Use --debug flag to render out invalid YAML/, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** Runs the user's `helm template`, which never reaches a cluster or a registry. */
export function helmTemplate(
  { chart, archive }: LoadedChart,
  release: Release,
  cluster: Capabilities,
  env: NodeJS.ProcessEnv,
): Promise<ProgramResult> {
  const staged = [...(archive ? [] : chart.files)].map(([path, content]): [string, Buffer] => [
    `chart/${path}`,
    content,
  ]);
  const args = ["template", ...flagsFor(release, cluster), "--", release.releaseName, archive ?? "./chart"];
  return withFiles([...staged, ["values.json", JSON.stringify(release.values)]], async (folder) => {
    // With HELM_DEBUG, a failure would print the manifests, Secrets and all.
    const result = await runProgram("helm", args, folder, { ...env, KUBECONFIG: devNull, HELM_DEBUG: "false" });
    if (!result) throw refusal("helm is not installed", "Install Helm 3 or 4: https://helm.sh/docs/intro/install/");
    return result.ok ? result : { ...result, stderr: tidyMessage(result.stderr) };
  });
}
