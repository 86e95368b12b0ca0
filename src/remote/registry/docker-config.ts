import { join } from "node:path";
import { mapAt, textAt } from "../../base/data";
import { homeOf } from "./cache";
import { helmConfigFolder, readSettings } from "./helm-config";
import { isLoopback } from "../http/proxy";

/** A password, or the refresh token that some registries give in its place. */
export type Login = { username: string; password: string } | { refreshToken: string };

export const DOCKER_HUB = "registry-1.docker.io";
const DOCKER_HUB_KEY = "https://index.docker.io/v1/";
const HELPER_TIMEOUT = 30_000;

export const canonicalHost = (host: string): string => (/^(index\.)?docker\.io$/.test(host) ? DOCKER_HUB : host);

export function tolerantJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** A key with no scheme means HTTPS. Its login goes in the clear only to this machine. */
function isKeyOf(key: string, url: URL): boolean {
  const [, scheme, host = ""] = /^(https?:\/\/)?([^/]*)/.exec(key.toLowerCase()) ?? [];
  const safe = url.protocol === "https:" || (scheme ? scheme === "http://" : isLoopback(url));
  return safe && canonicalHost(url.protocol === "https:" ? host.replace(/:443$/, "") : host) === url.host;
}

function storedLogin(entry: unknown): Login | undefined {
  const refreshToken = textAt(entry, "identitytoken");
  if (refreshToken) return { refreshToken };
  const pair = /^([^:]*):(.*)$/s.exec(Buffer.from(textAt(entry, "auth") ?? "", "base64").toString());
  const [username, password] = pair ? pair.slice(1) : [textAt(entry, "username"), textAt(entry, "password")];
  return password ? { username: username ?? "", password } : undefined;
}

/** A helper that is missing or fails leaves us anonymous, which is enough for public charts. */
async function askCredentialHelper(helper: string, url: URL, env: NodeJS.ProcessEnv): Promise<Login | undefined> {
  if (!/^[\w.-]+$/.test(helper)) return undefined;
  const { execa } = await import("execa");
  const input = url.host === DOCKER_HUB ? DOCKER_HUB_KEY : url.host;
  const options = { input, env, extendEnv: false, timeout: HELPER_TIMEOUT, reject: false };
  const { failed, stdout } = await execa(`docker-credential-${helper}`, ["get"], options);
  const answer = failed ? undefined : tolerantJson(stdout);
  const [username = "", secret] = [textAt(answer, "Username"), textAt(answer, "Secret")];
  if (!secret) return undefined;
  return username === "<token>" ? { refreshToken: secret } : { username, password: secret };
}

/** What `helm registry login`, or else `docker login`, has stored for a registry. */
export async function registryLogin(url: URL, env: NodeJS.ProcessEnv): Promise<Login | undefined> {
  const files = [
    env.HELM_REGISTRY_CONFIG || join(helmConfigFolder(env), "registry/config.json"),
    join(env.DOCKER_CONFIG || join(homeOf(env), ".docker"), "config.json"),
  ];
  for (const file of files) {
    const config = tolerantJson(readSettings(file));
    const under = (section: string): unknown =>
      Object.entries(mapAt(config, section)).find(([key]) => isKeyOf(key, url))?.[1];
    const store = isKeyOf(url.host, url) ? textAt(config, "credsStore") : undefined;
    const helper = textAt(under("credHelpers")) ?? store;
    const login = (helper ? await askCredentialHelper(helper, url, env) : undefined) ?? storedLogin(under("auths"));
    if (login) return login;
  }
  return undefined;
}
