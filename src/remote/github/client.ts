import { setTimeout as sleep } from "node:timers/promises";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import { createFetch } from "../http/fetch";
import { MOST_PAGES } from "../http/limits";
import { refusal } from "../../base/located";
import { dig, isRecord, listAt } from "../../base/data";
import { VERSION } from "../../base/build-version";
import { asking, GitHubError, headerOf, isRateLimit, statusOf } from "./errors";
import { ownServer, publicServer, repositoryName } from "./settings";
import type { RepositoryName, Server, GitHubSettings } from "./settings";

/** The user's repository. */
export interface GitHub extends Server {
  api: Octokit;
  name: RepositoryName;
  /** Waits that many seconds. */
  pause(seconds: number): Promise<void>;
}

export interface ClientOptions extends GitHubSettings {
  progress?: (text: string) => void;
  /** The length of a second of waiting, in milliseconds. Below 1000, writes are not spaced out either. */
  second?: number;
}

interface GitHubRetries {
  retries: number;
  /** For a rate limit, in seconds. */
  longestWait: number;
}

const MOST_WAITS = 3;
const OWN: GitHubRetries = { retries: 3, longestWait: 15 * 60 };
const PUBLIC: GitHubRetries = { retries: 1, longestWait: 60 };

const silent = (): void => undefined;

/** Octokit sends its token wherever a `Link` header points, so that is checked here. */
function fetchFor({ apiUrl }: Server, { env, mirrors }: ClientOptions): ReturnType<typeof createFetch> {
  const send = createFetch({ env, mirrors });
  return (url, init) => {
    const headers = new Headers(init?.headers);
    if (new URL(url).origin !== new URL(apiUrl).origin) headers.delete("authorization");
    return send(url, { ...init, headers });
  };
}

function createApi(server: Server, { retries, longestWait }: GitHubRetries, options: ClientOptions): Octokit {
  const { second = 1000, progress = silent } = options;
  const worthWaiting = (seconds: number, _request: unknown, _api: unknown, waits: number): boolean => {
    if (waits >= MOST_WAITS || seconds > longestWait) return false;
    progress(`Waiting ${seconds} s for GitHub's rate limit`);
    return true;
  };
  const unspaced = { key: () => ({ schedule: () => Promise.resolve() }) };
  const api = new (Octokit.plugin(retry, throttling))({
    baseUrl: server.apiUrl,
    auth: server.token,
    userAgent: `gitops-init/${VERSION}`,
    log: { debug: silent, info: silent, warn: silent, error: silent },
    request: { fetch: fetchFor(server, options) },
    retry: { retries, retryAfterBaseValue: second, doNotRetry: [400, 401, 403, 404, 405, 409, 410, 422, 429, 451] },
    throttle: {
      onRateLimit: worthWaiting,
      onSecondaryRateLimit: worthWaiting,
      retryAfterBaseValue: second,
      ...(second < 1000 && ({ write: unspaced, notifications: unspaced } as object)),
    },
  });
  // The plugin knows a limit only by its wording or its counter, so it misses a bare 429 or a Retry-After alone.
  api.hook.wrap("request", async (request, endpoint) => {
    for (let waits = 0; ; waits++) {
      try {
        return await request(endpoint);
      } catch (error) {
        const known = /secondary rate/i.test(String(error)) || headerOf(error, "x-ratelimit-remaining") === "0";
        const seconds = Number(headerOf(error, "retry-after")) || 60;
        if (!isRateLimit(error) || known || !worthWaiting(seconds, endpoint, api, waits)) throw error;
        await sleep(seconds * second);
      }
    }
  });
  api.hook.after("request", ({ status, data }) => {
    if (status === 204 || isRecord(data) || Array.isArray(data)) return;
    const message = `${new URL(server.apiUrl).host} did not answer as GitHub's API: it sent a page that is not JSON`;
    const fix = "Check the proxy, and GITHUB_API_URL. For Enterprise Server, it is https://HOST/api/v3.";
    throw new GitHubError(message, fix, status, "the answer is not JSON", true);
  });
  return api;
}

/** `mirrors` are the flags alone. The config's never apply here, since a pull request can edit them. */
export function connect(options: ClientOptions): GitHub {
  if (!options.env.GITHUB_TOKEN?.trim()) {
    throw refusal(
      "GITHUB_TOKEN is not set",
      "In Actions, pass `GITHUB_TOKEN: ${{ github.token }}` under `env`. Elsewhere, try GITHUB_TOKEN=$(gh auth token).",
    );
  }
  const name = repositoryName(options);
  if (!name) {
    throw refusal(
      "cannot tell which GitHub repository this is",
      "Set GITHUB_REPOSITORY to OWNER/REPO, set github.repository in gitops.yaml, or add a git remote.",
    );
  }
  const server = ownServer(options);
  const pause = (seconds: number): Promise<void> => sleep(seconds * (options.second ?? 1000));
  return { ...server, name, pause, api: createApi(server, OWN, options) };
}

/** github.com, for reading other projects. */
export function connectPublic(options: ClientOptions, server = publicServer(options)): Octokit {
  const api = createApi(server, PUBLIC, options);
  if (!server.token) return api;
  const anonymous = createApi({ ...server, token: undefined }, PUBLIC, options);
  // An organization's IP allow list or single sign-on refuses a token what anyone may read without one.
  api.hook.error("request", (error, { method, url, ...parameters }) => {
    if (statusOf(error) !== 403 || isRateLimit(error)) throw error;
    return anonymous.request(`${method} ${url}`, { ...parameters, headers: {}, request: {} });
  });
  return api;
}

/** Every item of a list. It fails rather than return a part. */
export async function everyItem<T>(pages: AsyncIterable<{ data: T[] }>): Promise<T[]> {
  const items: T[] = [];
  let count = 0;
  for await (const { data } of pages) {
    if (!Array.isArray(data)) throw refusal("GitHub's answer is not a list", "Check GITHUB_API_URL and the proxy.");
    if (++count > MOST_PAGES) throw refusal(`a list on GitHub has more than ${MOST_PAGES} pages`, "");
    items.push(...data);
  }
  return items;
}

/** Returns the answer's `data`. Call it inside `asking`, since GraphQL refuses with the status 200. */
export async function askGraphql(github: GitHub, query: string, variables: object): Promise<unknown> {
  // Octokit's own `graphql` would derive another URL than the one that the settings give.
  const response = await github.api.request({ method: "POST", url: github.graphqlUrl, query, variables });
  if (listAt(response.data, "errors").length > 0) throw Object.assign(new Error("GraphQL refused"), { response });
  return dig(response.data, "data");
}

/** Runs a mutation on a pull request; `name` is as in `enablePullRequestAutoMerge`. */
export async function mutate(
  github: GitHub,
  doing: string,
  name: string,
  input: Record<string, string>,
): Promise<void> {
  const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`;
  const query = `mutation ($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`;
  await asking(doing, "pull-requests: write", () => askGraphql(github, query, { input }));
}
