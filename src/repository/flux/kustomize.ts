import { refusal } from "../../base/located";
import { runProgram, withFiles, type ProgramResult } from "../../base/program";

/** The message without our folder's name, and without the configuration that kustomize quotes, which may be secret. */
function tidyMessage(stderr: string, folder: string): string {
  const message = stderr
    .replace(/^# Warning: .*\n?/gm, "")
    .replaceAll(`${folder}/`, "")
    .replace(/^error: /i, "")
    .replace(/unknown anchor '.*'/g, "unknown anchor")
    .replace(/ with config: `[^]*`/, "")
    .replace(/(literal sources?|unable to parse SM or JSON patch from) [^]*/, "$1 (not shown)");
  const causes = message.split(/accumulating (?:resources|components): /);
  return (causes.at(-1) ?? message).replace(/\s+/g, " ").trim().slice(0, 600);
}

/** Builds `folder` in a copy of `files` with the user's kustomize, or else their kubectl. */
export function kustomize(
  files: Iterable<[string, Buffer | string]>,
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<ProgramResult> {
  return withFiles(files, async (top) => {
    // As in Flux, a kustomization may read files above its own folder.
    const args = [`./${folder}`, "--load-restrictor", "LoadRestrictionsNone"];
    const quiet = { ...env, GIT_TERMINAL_PROMPT: "0" };
    const result =
      (await runProgram("kustomize", ["build", ...args], top, quiet)) ??
      (await runProgram("kubectl", ["kustomize", ...args], top, quiet));
    if (!result) {
      const fix = "Install either: https://kubectl.docs.kubernetes.io/installation/kustomize/";
      throw refusal("neither kustomize nor kubectl is installed", fix);
    }
    return result.ok ? result : { ...result, stderr: tidyMessage(result.stderr, top) };
  });
}

/** The documents of a program's output. Both helm and kustomize indent any `---` inside a value. */
export function splitDocuments(output: string): string[] {
  return output.split(/^---(?:[ \t]+#.*)?[ \t]*\r?$\n?/m).filter((text) => text.trim() !== "");
}
