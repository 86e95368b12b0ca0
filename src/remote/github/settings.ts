import { mirrored } from "../http/mirrors";
import { gitOutput } from "../../base/git";
import { refusal } from "../../base/located";

export const PUBLIC_API = "https://api.github.com";

/** The most characters that GitHub takes in a pull request's body or a comment. */
export const BODY_LIMIT = 65_536;

/** What the settings are read from. */
export interface GitHubSettings {
  root?: string;
  env: NodeJS.ProcessEnv;
  /** `OWNER/REPO`, as the config states it. */
  repository?: string | undefined;
  mirrors?: Record<string, string>;
}

export interface Server {
  apiUrl: string;
  graphqlUrl: string;
  token: string | undefined;
}

export interface RepositoryName {
  owner: string;
  repo: string;
}

export interface Remote extends RepositoryName {
  name: string;
  host: string;
}

/** Reads `https://host/owner/repo`, `ssh://git@host/owner/repo` and `git@host:owner/repo`. */
export function parseRemote(url: string): Omit<Remote, "name"> | undefined {
  const [, host, owner, repo] =
    /^(?:(?:https?|ssh|git):\/\/)?(?:[^/]*@)?([\w.-]+)(?::\d+\/|:\/?|\/)([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(
      url,
    ) ?? [];
  if (!host || !owner || !repo || host.startsWith(".")) return undefined;
  return { host: host.toLowerCase().replace(/^(www|ssh)\.(?=github\.com$)/, ""), owner, repo };
}

/** The remotes that name a repository on some server, `origin` first. */
export function remotesOf(root: string | undefined): Remote[] {
  const lines = (root && gitOutput(root, ["config", "--get-regexp", "^remote\\..*\\.url$"])) ?? "";
  return [...lines.matchAll(/^remote\.(.+)\.url (.+)$/gm)]
    .flatMap(([, name = "", url = ""]) => {
      const remote = parseRemote(url);
      return remote ? [{ name, ...remote }] : [];
    })
    .sort((a, b) => Number(b.name === "origin") - Number(a.name === "origin"));
}

function urlSetting(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const value = env[name]?.trim().replace(/\/+$/, "");
  if (!value) return undefined;
  if (/^https?:\/\/[^@?#]+$/.test(value) && URL.canParse(value)) return new URL(value).href.replace(/\/$/, "");
  throw refusal(`${name} is not a plain http(s) URL`, "For Enterprise Server, the API is https://HOST/api/v3.");
}

/** A host other than github.com that the token may belong to, when no setting says where the API is. */
function otherHost({ env, root }: GitHubSettings): string | undefined {
  const server = urlSetting(env, "GITHUB_SERVER_URL");
  const host = server ? new URL(server).hostname : remotesOf(root)[0]?.host;
  return host === "github.com" ? undefined : host;
}

function tokenOf(env: NodeJS.ProcessEnv): string | undefined {
  const token = env.GITHUB_TOKEN?.trim();
  // fetch would reject such a header with an error that quotes it.
  if (token && /[^!-~]/.test(token)) {
    throw refusal("GITHUB_TOKEN holds a space, a line break or a character that no token has", "Copy the token again.");
  }
  return token || undefined;
}

/** The server that the user's repository is on. */
export function ownServer(settings: GitHubSettings): Server {
  const { env } = settings;
  const stated = urlSetting(env, "GITHUB_API_URL");
  const host = stated ? undefined : otherHost(settings);
  if (host) {
    throw refusal(
      `the repository is on ${host}, but GITHUB_API_URL is not set`,
      `Set it to https://${host}/api/v3 for Enterprise Server, or to ${PUBLIC_API} if that host stands for github.com.`,
    );
  }
  const apiUrl = stated ?? PUBLIC_API;
  const { origin, host: apiHost } = new URL(apiUrl);
  if (mirrored(settings.mirrors ?? {}, new URL(apiUrl)).origin !== origin) {
    const fix = "To reach the API at that URL, set GITHUB_API_URL to it.";
    throw refusal(`--mirror names ${apiHost}, but the token is never sent to a mirror`, fix);
  }
  const graphql = urlSetting(env, "GITHUB_GRAPHQL_URL");
  // A job that points only GITHUB_API_URL elsewhere still has Actions' own GraphQL URL, on another host.
  const sameServer = graphql !== undefined && new URL(graphql).origin === origin;
  return { apiUrl, graphqlUrl: sameServer ? graphql : `${apiUrl.replace(/\/v3$/, "")}/graphql`, token: tokenOf(env) };
}

/** github.com, for reading other projects. It gets the token only when the token is its own. */
export function publicServer(settings: GitHubSettings): Server {
  const stated = urlSetting(settings.env, "GITHUB_API_URL");
  const isOwn = stated ? stated === PUBLIC_API : otherHost(settings) === undefined;
  const token = isOwn ? tokenOf(settings.env) : undefined;
  return { apiUrl: PUBLIC_API, graphqlUrl: `${PUBLIC_API}/graphql`, token };
}

export function repositoryName({ env, repository, root }: GitHubSettings): RepositoryName | undefined {
  const stated = env.GITHUB_REPOSITORY?.trim() || repository;
  if (!stated) {
    const [remote] = remotesOf(root);
    return remote && { owner: remote.owner, repo: remote.repo };
  }
  const [, owner, repo] = /^(\w[\w-]*)\/((?!\.+$)[\w.-]+)$/.exec(stated) ?? [];
  if (owner && repo) return { owner, repo };
  throw refusal("GITHUB_REPOSITORY is not OWNER/REPO", "For example: GITHUB_REPOSITORY=acme/infra");
}
