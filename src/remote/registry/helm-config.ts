import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, InputError } from "../../base/located";
import { dig, listAt } from "../../base/data";
import { decode } from "../../base/encoding";
import { parseYaml } from "../../base/yaml";
import { homeOf } from "./cache";
import { invalid } from "../http/failure";
import type { Access } from "../http/client";
import { basic } from "../http/basic-auth";

export function helmConfigFolder(env: NodeJS.ProcessEnv): string {
  if (env.HELM_CONFIG_HOME) return env.HELM_CONFIG_HOME;
  if (env.XDG_CONFIG_HOME) return join(env.XDG_CONFIG_HOME, "helm");
  if (process.platform === "win32") return join(env.APPDATA ?? homeOf(env), "helm");
  return join(homeOf(env), process.platform === "darwin" ? "Library/Preferences" : ".config", "helm");
}

/** The text of another tool's settings file. One that is absent or closed to us holds nothing for us. */
export function readSettings(path: string): string | undefined {
  try {
    return decode(readFileSync(path)).text;
  } catch {
    return undefined;
  }
}

function readPem(path: string | undefined, settings: string): string | undefined {
  try {
    return path ? readFileSync(path, "utf8") : undefined;
  } catch (error) {
    throw invalid(`could not read ${path} (${codeOf(error)})`, `Correct its path in ${settings}.`);
  }
}

export interface KnownRepository {
  url: URL;
  access(): Access;
}

/** What `helm repo add` has stored. */
export function knownRepositories(env: NodeJS.ProcessEnv): KnownRepository[] {
  const path = env.HELM_REPOSITORY_CONFIG || join(helmConfigFolder(env), "repositories.yaml");
  const text = readSettings(path);
  let document;
  try {
    document = text ? parseYaml(path, text)[0] : undefined;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // The parser's own message may quote a password.
    throw invalid(`${path} is not valid YAML at line ${error.errors[0]?.line}`, "Repair it, or move it away.");
  }
  return listAt(document?.value, "repositories").flatMap((entry, index) => {
    const field = (name: string): string | undefined => document?.sourceAt(["repositories", index, name]);
    const [url = "", username = "", password = ""] = ["url", "username", "password"].map(field);
    if (!URL.canParse(url)) return [];
    const access = (): Access => {
      const [ca, cert, key] = ["caFile", "certFile", "keyFile"].map((name) => readPem(field(name), path));
      const unverified = dig(entry, "insecure_skip_tls_verify") === true;
      return {
        authorization: username || password ? basic(username, password) : undefined,
        tls: { ca, cert, key, ...(unverified && { rejectUnauthorized: false }) },
      };
    };
    return { url: new URL(url), access };
  });
}

/** The stored repository that `url` is in. One host may serve several, each with its own login. */
export function repositoryAt(known: KnownRepository[], url: URL): KnownRepository | undefined {
  const folder = (one: KnownRepository): string => one.url.pathname.replace(/\/*$/, "/");
  return known
    .filter((one) => one.url.origin === url.origin && url.pathname.startsWith(folder(one)))
    .sort((a, b) => folder(b).length - folder(a).length)[0];
}
