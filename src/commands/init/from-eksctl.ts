import { createReadStream } from "node:fs";
import { importEksctl, type EksctlImport } from "./eksctl";
import type { GenerateResult } from "../generate";
import { refuseSecondInit } from "../generate/first-run";
import { SCHEMA_FILE } from "../../model/layout/paths";
import { codeOf, refusal } from "../../base/located";
import { count, printable, type Paint } from "../../base/terminal";
import { decode } from "../../base/encoding";
import { checkSize, CONFIG_LIMITS } from "../../base/yaml-limits";
import { checkAnswers, type Answers } from "./answers";
import { initWith } from "./index";

export interface EksctlInitOptions extends Partial<Answers> {
  /** The cluster is running: write only the Flux side. */
  existing?: boolean;
  /** What messages call the file. Default: its path. */
  shownAs?: string;
}

export type EksctlInitResult = GenerateResult & Pick<EksctlImport, "leftOut" | "notes">;

const UNREADABLE: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder",
};

/** As a stream, so that a pipe works too and a huge file is not read whole. */
async function readBounded(path: string, file: string): Promise<string> {
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of createReadStream(path, { end: CONFIG_LIMITS.bytes })) chunks.push(chunk as Buffer);
  } catch (error) {
    const why = UNREADABLE[codeOf(error) ?? ""];
    throw why ? refusal(`${file} ${why}`, "Give --from-eksctl the path of an eksctl ClusterConfig.") : error;
  }
  const bytes = Buffer.concat(chunks);
  checkSize(file, bytes.length, CONFIG_LIMITS);
  return decode(bytes).text;
}

/** Starts a repository in `root` from an eksctl file. Throws an InputError when the file cannot be imported. */
export async function initFromEksctl(
  root: string,
  path: string,
  options: EksctlInitOptions = {},
): Promise<EksctlInitResult> {
  const { shownAs: file = path, name, region, github, admin: admins, existing } = options;
  checkAnswers(options, false);
  if (options.preset)
    throw refusal("--preset has no effect with --from-eksctl", "Leave it out: the file gives the nodes.");
  if (existing && admins)
    throw refusal("--admin has no effect with --existing", "Grant access with eksctl or the AWS CLI.");
  refuseSecondInit(root);
  const { text, leftOut, notes } = importEksctl(file, await readBounded(path, file), {
    name,
    region,
    github,
    admins,
    existing,
  });
  const result = await initWith(root, `# yaml-language-server: $schema=${SCHEMA_FILE}\n${text}`);
  return { ...result, leftOut, notes };
}

export function describeImport({ leftOut, notes }: EksctlInitResult, paint: Paint): string {
  const title = `Not carried over (${count(leftOut.length, "field")}, also listed in gitops.yaml):`;
  const fields = leftOut.map(({ file, line, column, path, reason }) =>
    printable(`${file}:${line}:${column} ${path}: ${reason}`),
  );
  const left = leftOut.length > 0 ? [paint("yellow", title), ...fields] : ["Every field was carried over."];
  return [...left, "", ...notes.map((note) => printable(`- ${note}`))].join("\n");
}
