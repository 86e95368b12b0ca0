import { readdirSync } from "node:fs";
import { join } from "node:path";
import { mapAt, textAt } from "../../base/data";
import { homeOf } from "./cache";
import { tolerantJson } from "./docker-config";
import { readSettings } from "./helm-config";

export const nameTokenVariable = (host: string): string =>
  `TF_TOKEN_${host.replaceAll("-", "__").replaceAll(".", "_")}`;

/** Terraform's settings files. A later one overrides an earlier one. */
function listSettingsFiles(env: NodeJS.ProcessEnv): string[] {
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (named) return [named];
  const [top, file, folderName] =
    process.platform === "win32"
      ? [env.APPDATA ?? homeOf(env), "terraform.rc", "terraform.d"]
      : [homeOf(env), ".terraformrc", ".terraform.d"];
  let names: string[] = [];
  try {
    names = readdirSync(join(top, folderName)).filter((name) => /\.tfrc(\.json)?$/.test(name));
  } catch {
    // A folder that is absent or closed to us holds nothing for us.
  }
  return [join(top, file), ...names.sort().map((name) => join(top, folderName, name))];
}

/** Comments and heredocs are matched only so that nothing inside them counts. Group 2 is a word, a string or a brace. */
const HCL_TOKEN = /(?:#|\/\/).*|\/\*[^]*?\*\/|<<-?(\w+)\r?\n[^]*?^[ \t]*\1\r?$|("(?:[^"\\\n]|\\.)*"|[\w.-]+|[{}])/gm;

/** The `token` of each `credentials "HOST"` block. These files have no expressions, so their words and braces say it all. */
function readHclTokens(text: string): [string, string | undefined][] {
  const tokens: [string, string | undefined][] = [];
  const blocks: string[][] = [];
  let words: string[] = [];
  for (const [, , word] of text.matchAll(HCL_TOKEN)) {
    if (word === "{") blocks.push(words.slice(-2));
    if (word === "}") blocks.pop();
    if (word === "{" || word === "}") words = [];
    else if (word) {
      const value = word.startsWith('"') ? (textAt(tolerantJson(word)) ?? "") : word;
      const [type, host] = blocks.length === 1 ? blocks.flat() : [];
      if (type === "credentials" && host && words.at(-1) === "token") tokens.push([host, value]);
      words.push(value);
    }
  }
  return tokens;
}

function readTokens(file: string): [string, string | undefined][] {
  const text = readSettings(file) ?? "";
  const json = tolerantJson(text);
  if (json === undefined) return readHclTokens(text);
  return Object.entries(mapAt(json, "credentials")).map(([host, entry]) => [host, textAt(entry, "token")]);
}

/** The token that Terraform would send to a host, which is in lower case. Its credentials helpers are not run. */
export function findTerraformToken(host: string, env: NodeJS.ProcessEnv): string | undefined {
  const inVariables = Object.entries(env)
    .filter(([name, token]) => name.startsWith("TF_TOKEN_") && token)
    .map(
      ([name, token]) => [name.slice("TF_TOKEN_".length).replaceAll("__", "-").replaceAll("_", "."), token] as const,
    );
  const tokens = [...listSettingsFiles(env).flatMap(readTokens), ...inVariables];
  return tokens.findLast(([name]) => name.toLowerCase() === host)?.[1]?.trim();
}
