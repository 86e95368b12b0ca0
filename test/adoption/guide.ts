import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Kube } from "../support/kube";
import { realRepository } from "../support/real-charts";
import { tempDir } from "../support/repo";
import { PROJECT, run } from "../support/run";

export const KARPENTER_CHARTS = "oci://public.ecr.aws/karpenter";

/** The guide's fenced blocks in one language, by the heading that they stand under. */
export function guideBlocks(language: string) {
  const sections = readFileSync(join(PROJECT, "docs/adopting.md"), "utf8").split(/^## /m);
  const fence = new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms");
  const blocks = sections.map((text) => [text.split("\n")[0]!, [...text.matchAll(fence)].map((m) => m[1]!)] as const);
  return new Map(blocks.filter(([, found]) => found.length > 0));
}

/** A reader at one shell: variables last from section to section, and `own` replaces the values that the guide sets. */
export function reader(kube: Kube, own: Record<string, string> = {}) {
  const cwd = tempDir("reader");
  const { url, plainHttp } = realRepository(KARPENTER_CHARTS);
  const values = { ...own, CHARTS: url };
  const prelude = [
    "set -euao pipefail",
    "if [ -f variables ]; then source variables; fi",
    `trap 'declare -p NAMESPACE RELEASE CHARTS CRDS > variables' EXIT`,
    plainHttp ? `helm() { command helm "$@" $([[ "$*" != *oci://* ]] || echo --plain-http); }` : "",
  ];
  const attempt = async (heading: string, change = (script: string) => script) => {
    const blocks = guideBlocks("sh").get(heading);
    if (!blocks) throw new Error(`The guide has no commands under "${heading}"`);
    let script = change(blocks.join(""));
    for (const [name, value] of Object.entries(values)) {
      script = script.replace(new RegExp(`^${name}=.*`, "m"), () => `${name}=${value}`);
    }
    return run("bash", ["-c", [...prelude, script].join("\n")], { cwd, env: kube.env });
  };
  return {
    attempt,
    async follow(heading: string) {
      const { code, stdout, stderr } = await attempt(heading);
      if (code !== 0) throw new Error(`"${heading}" exited ${code}\n${stdout}${stderr}`);
    },
  };
}
