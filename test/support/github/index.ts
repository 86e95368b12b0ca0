import { spawnSync } from "node:child_process";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { reply, serve, type Handler } from "../http-server";
import { folderAt, tempDir, type Repo } from "../repo";
import { GIT_ROUTES } from "./git-routes";
import { answerGraphql, QUERY } from "./graphql";
import { PULL_ROUTES } from "./pull-routes";
import { createState, notFound, Refusal, REPO, type Call, type Route, type Settings } from "./state";

function ofProject<T>(lists: Map<string, T[]>, { owner, repo }: Record<string, string>) {
  const list = lists.get(`${owner}/${repo}`);
  if (!list) throw notFound();
  return list;
}

export const ROUTES: Route[] = [
  ...GIT_ROUTES,
  ...PULL_ROUTES,
  {
    name: `GET ${REPO}`,
    needs: "token",
    answer: ({ state: { owner, repo, settings }, web }) => ({
      name: repo,
      owner: { login: owner },
      default_branch: settings.defaultBranch,
      clone_url: `${web}/${owner}/${repo}.git`,
      allow_auto_merge: settings.allowAutoMerge,
      allow_squash_merge: settings.allowSquash,
      allow_merge_commit: true,
    }),
  },
  {
    name: `GET ${REPO}/rules/branches/{branch}`,
    needs: "token",
    paged: true,
    answer({ state: { settings } }) {
      if (!settings.hasRulesets) throw new Refusal(403, "Upgrade to GitHub Pro or make this repository public.");
      return [
        { type: "pull_request", parameters: { allowed_merge_methods: settings.rulesetMethods } },
        ...(settings.mergeQueue ? [{ type: "merge_queue" }] : []),
      ];
    },
  },
  {
    name: "GET /user",
    needs: "token",
    answer({ state: { settings } }) {
      if (settings.user.type === "Bot") throw new Refusal(403, "Resource not accessible by integration");
      return settings.user;
    },
  },
  {
    name: `GET ${REPO}/releases`,
    needs: "public",
    paged: true,
    answer: ({ state, params }) => ofProject(state.releases, params),
  },
  {
    name: `GET ${REPO}/tags`,
    needs: "public",
    paged: true,
    answer: ({ state, params }) => ofProject(state.tags, params).map((name) => ({ name })),
  },
];

const GRAPHQL: Route = { name: "POST /graphql", needs: "token", answer: answerGraphql };

export interface Exchange {
  route: string;
  query: URLSearchParams;
  body: Call["body"];
  write: boolean;
  status?: number;
  answer?: unknown;
}

/** Answers in GitHub's place when it returns a handler. It may call `apply` to let the request take effect first. */
export type Interceptor = (exchange: Exchange, apply: () => void) => Handler | undefined | void;

export interface FakeOptions extends Partial<Settings> {
  /** Serves the API under Enterprise Server's paths. */
  enterprise?: boolean;
}

/** A stateful GitHub on loopback, for the repository `acme/infra`. It also serves the repository to `git fetch`. */
export async function startGitHub({ enterprise = false, ...overrides }: FakeOptions = {}) {
  const state = createState("acme", "infra", overrides);
  const { settings } = state;
  const [apiPath, graphqlPath] = enterprise ? ["/api/v3", "/api/graphql"] : ["", "/graphql"];
  const exchanges: Exchange[] = [];
  let interceptor: Interceptor | undefined;

  function find(method: string, path: string) {
    if (method === "POST" && path === graphqlPath) return { route: GRAPHQL, params: {} };
    for (const route of ROUTES) {
      const pattern = route.name
        .replace(" ", ` ${apiPath}`)
        .replace("{ref}", "(?<ref>.+)")
        .replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
      const match = new RegExp(`^${pattern}$`).exec(`${method} ${decodeURIComponent(path)}`);
      if (match) return { route, params: { ...match.groups } };
    }
  }

  function authorize({ needs }: Route, { params }: Call, write: boolean, authorization: string | undefined) {
    if (authorization && authorization.replace(/^(token|bearer) /i, "") !== settings.token) {
      throw new Refusal(401, "Bad credentials");
    }
    if (authorization && settings.allowLists.includes(params.owner!)) {
      throw new Refusal(403, `The \`${params.owner}\` organization has an IP allow list enabled.`);
    }
    if (needs === "public") return;
    if (!authorization) throw params.owner ? notFound() : new Refusal(401, "Requires authentication");
    if (params.owner && `${params.owner}/${params.repo}`.toLowerCase() !== "acme/infra") throw notFound();
    if (needs !== "token" && !(write ? ["write"] : ["read", "write"]).includes(settings.permissions[needs])) {
      throw new Refusal(403, "Resource not accessible by integration");
    }
  }

  function pageOf(items: unknown[], url: URL) {
    const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), settings.pageSize);
    const page = Number(url.searchParams.get("page") ?? 1);
    const next = new URL(url);
    next.searchParams.set("page", String(page + 1));
    const headers: Record<string, string> = items.length > page * size ? { link: `<${next}>; rel="next"` } : {};
    return { answer: items.slice((page - 1) * size, page * size), headers };
  }

  function serveGit({ method, headers }: IncomingMessage, url: URL, input: Buffer) {
    if (headers.authorization !== `Basic ${btoa(`x-access-token:${settings.token}`)}`) return reply(401);
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: state.home,
      GIT_HTTP_EXPORT_ALL: "1",
      REQUEST_METHOD: method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: headers["content-type"],
      HTTP_CONTENT_ENCODING: headers["content-encoding"],
    };
    const { stdout } = spawnSync("git", ["http-backend"], { env, input, maxBuffer: 1024 ** 3 });
    const end = stdout.indexOf("\r\n\r\n");
    const type = /^content-type: (.*)/im.exec(stdout.subarray(0, end).toString())?.[1] ?? "text/plain";
    return reply(200, stdout.subarray(end + 4), { "content-type": type });
  }

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, served.url);
    const sent = await buffer(request);
    if (url.pathname.includes(".git/")) return serveGit(request, url, sent)(request, response);
    const found = find(request.method!, url.pathname);
    if (!found) return refuse(404, "Not Found")(request, response);
    const { route, params } = found;
    const body = sent.length > 0 ? JSON.parse(sent.toString()) : undefined;
    const call: Call = { state, web: served.url, params, query: url.searchParams, body };
    const write = request.method !== "GET" && !QUERY.test(body?.query ?? "");
    const exchange: Exchange = { route: route.name, query: call.query, body, write };
    exchanges.push(exchange);

    function apply() {
      try {
        authorize(route, call, exchange.write, request.headers.authorization);
        state.follow();
        const all = route.answer(call);
        if (exchange.write) state.follow();
        const { answer, headers } = route.paged ? pageOf(all as unknown[], url) : { answer: all, headers: {} };
        Object.assign(exchange, { status: route.status ?? 200, answer });
        return reply(exchange.status!, answer ?? "", { ...JSON_TYPE, ...headers });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        Object.assign(exchange, { status: error.status, answer: { message: error.message, errors: error.errors } });
        return reply(error.status, exchange.answer as object, JSON_TYPE);
      }
    }
    return (interceptor?.(exchange, apply) ?? apply())(request, response);
  }

  const served = await serve(handle);
  return {
    ...served,
    ...state,
    exchanges,
    env: { GITHUB_TOKEN: settings.token, GITHUB_REPOSITORY: "acme/infra", GITHUB_API_URL: served.url + apiPath },
    /** Replaces the interceptor, or removes it. */
    intercept: (next?: Interceptor) => void (interceptor = next),
    /** The routes written to since the last call. */
    takeWrites: () => exchanges.splice(0).flatMap(({ write, route }) => (write ? [route.replace(REPO, "")] : [])),
    open: () => state.pulls.filter((pull) => pull.state === "open"),
    /** Opens a pull request from a branch of that name in someone's fork. */
    addForkPull(branch: string, base = settings.defaultBranch) {
      const blank = {
        title: branch,
        body: "",
        merged: false,
        draft: false,
        autoMerge: null,
        labels: [],
        reviewers: [],
      };
      const number = state.pulls.length + 1;
      state.pulls.push({ ...blank, number, state: "open", branch, base, head: "f".repeat(40), fork: "outsider/infra" });
    },
    /** Commits a repository's files, pushes them, and becomes its `origin`. */
    adopt(repo: Repo) {
      repo.commit();
      repo.git("remote", "add", "origin", state.dir);
      repo.git("push", "-q", "origin", "HEAD");
    },
    clone(branch = settings.defaultBranch) {
      const repo = folderAt(tempDir("clone"));
      repo.git("clone", "-q", "-b", branch, state.dir, ".");
      return repo;
    },
  };
}

export type FakeGitHub = Awaited<ReturnType<typeof startGitHub>>;

const JSON_TYPE = { "content-type": "application/json; charset=utf-8" };

/** An error in GitHub's form. */
export const refuse = (status: number, message: string, headers: Record<string, string> = {}) =>
  reply(status, { message }, { ...JSON_TYPE, ...headers });

/** Ends the connection without an answer. */
export const drop: Handler = (_request, response) => response.destroy();
