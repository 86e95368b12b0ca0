import { statSync } from "node:fs";
import { CONFIG_FILE } from "../../model/config/find";
import { API_VERSION } from "../../model/config/schema";
import { DEFAULT_KUBERNETES } from "../../model/facts/kubernetes";
import { defaultZones } from "../../model/facts/regions";
import { generate, type GenerateResult } from "../generate";
import { fileFrom } from "../generate/blueprint";
import { findGitTop } from "../generate/home";
import { findGitPrefix } from "../../base/git";
import { SCHEMA_FILE } from "../../model/layout/paths";
import { InputError, NOWHERE, refusal } from "../../base/located";
import { checkAnswers, type Answers } from "./answers";

export type { Answers };

function renderConfig({ name, region, github, preset = "gpu", admin = [] }: Answers): string {
  return fileFrom(CONFIG_FILE, "init/gitops.yaml", {
    schema: SCHEMA_FILE,
    apiVersion: API_VERSION,
    github,
    name,
    region,
    kubernetesVersion: DEFAULT_KUBERNETES,
    admins: admin,
    preset,
    gpuZone: defaultZones(region)[0] ?? "",
  }).template;
}

/** Writes a config with this text and everything that it stands for, or nothing. It never changes a file. */
export async function initWith(root: string, text: string): Promise<GenerateResult> {
  if (statSync(root, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw refusal(`${root} is a file`, "Name a folder, which need not exist yet.");
  }
  // git refuses a repository of another user, and that must stop us before the first write.
  const top = findGitTop(root)?.top;
  if (top) findGitPrefix(top);
  const result = await generate(root, { newConfig: { file: CONFIG_FILE, text } });
  const fix = "init never overwrites a file. Move this one away, and run init again.";
  return { ...result, conflicts: result.conflicts.map((conflict) => ({ ...conflict, fix })) };
}

/** Starts a repository in `root`, which need not exist. Throws an InputError on bad answers. */
export async function init(root: string, answers: Answers): Promise<GenerateResult> {
  checkAnswers(answers, true);
  try {
    return await initWith(root, renderConfig(answers));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // A fault past the first line is in the config that was never written, so its place would only mislead.
    throw new InputError(
      error.errors.map((one) => (one.file === CONFIG_FILE && one.line > 1 ? { ...one, ...NOWHERE } : one)),
    );
  }
}
