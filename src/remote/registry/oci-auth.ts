import { textAt } from "../../base/data";
import { DOCKER_HUB, registryLogin, type Login } from "./docker-config";
import { DownloadError, invalid, shown } from "../http/failure";
import { expectOk, httpUrl, jsonOf, type Advice, type Http, type Request } from "../http/client";
import { LIMITS } from "../http/limits";
import { lazy, oncePerKey } from "../../base/once";
import { basic, loginOf } from "../http/basic-auth";
import type { Answer } from "../http/transport";

/** Registries whose own token service is on another host. No other registry can send its login elsewhere. */
const TOKEN_SERVICES: Record<string, string> = {
  [`https://${DOCKER_HUB}`]: "https://auth.docker.io",
  "https://registry.gitlab.com": "https://gitlab.com",
};

/** The parameters of a Bearer challenge, or undefined when the header holds none. */
export function bearerChallenge(header: string): Map<string, string> | undefined {
  let found: Map<string, string> | undefined;
  for (const [, name = "", quoted, bare] of header.matchAll(/([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g)) {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value !== undefined) found?.set(name.toLowerCase(), value);
    else if (found) break;
    else if (name.toLowerCase() === "bearer") found = new Map();
  }
  return found;
}

const basicFor = (login: Login | undefined): string | undefined =>
  login && "password" in login ? basic(login.username, login.password) : undefined;

export const loginAdvice = (host: string): string =>
  `Check the chart's name. If it is private, log in with \`helm registry login ${host}\` or \`docker login ${host}\`.`;

/** How registries and token services turn a login down. */
const REFUSALS = [400, 401, 403];

/** The answer to a registry's challenge. */
interface Grant {
  authorization: string;
  /** A token that came from a login can be swapped for an anonymous one, if the registry gives those. */
  withoutLogin?: () => Promise<Grant | undefined>;
}

type RegistryGet = (repository: string, url: URL, request: Request, what: string) => Promise<Answer>;

/** Reads from registries, answering their challenges. Resolves only with a 200. */
export function authenticated(http: Http, env: NodeJS.ProcessEnv): RegistryGet {
  const stored = oncePerKey<Promise<Login | undefined>>();
  const loginAt = async (url: URL): Promise<Login | undefined> =>
    loginOf(url) ?? stored(url.origin, () => registryLogin(url, env));
  /** By origin and repository. */
  const granted = new Map<string, Grant>();
  const renewals = oncePerKey<Promise<Grant | undefined>>();

  function askForToken(realm: URL, query: Record<string, string>, login: Login | undefined): Promise<Answer> {
    if (login && "refreshToken" in login) {
      const grant = { grant_type: "refresh_token", refresh_token: login.refreshToken, client_id: "gitops-init" };
      const body = String(new URLSearchParams({ ...query, ...grant }));
      const headers = { "content-type": "application/x-www-form-urlencoded" };
      return http.send(realm, { limit: LIMITS.document, method: "POST", headers, body });
    }
    const url = new URL(realm);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    const home = http.target(url).origin;
    const authorization = basicFor(login);
    return http.send(url, { limit: LIMITS.document, access: (at) => (at === home ? { authorization } : undefined) });
  }

  async function respond(refused: Answer, repository: string, advice: Advice): Promise<Grant | undefined> {
    const registry = refused.url;
    const challenge = bearerChallenge(refused.headers["www-authenticate"] ?? "");
    if (!challenge) {
      const authorization = basicFor(await loginAt(registry));
      return authorization ? { authorization } : undefined;
    }
    const address = challenge.get("realm");
    if (!address) {
      throw new DownloadError(
        "denied",
        `${registry.host} asks for a token, but does not say where to get one`,
        advice.login,
      );
    }
    const realm = httpUrl(address, new URL(registry.origin));
    const issuer = http.target(realm);
    const own = issuer.origin === registry.origin || issuer.origin === TOKEN_SERVICES[registry.origin];
    const login = await loginAt(own ? registry : issuer);
    if (!own) advice.login += ` Its tokens come from ${issuer.host}, which gets only a login stored for that host.`;
    const service = challenge.get("service");
    const query = { ...(service && { service }), scope: challenge.get("scope") ?? `repository:${repository}:pull` };
    const readGrant = (answer: Answer): Grant => {
      const fields = jsonOf(expectOk(answer, { ...advice, what: `a token for ${advice.what}` }));
      const token = textAt(fields, "token") || textAt(fields, "access_token");
      if (!token || !/^[!-~]+$/.test(token)) throw invalid(`${shown(issuer)} gave no usable token for ${advice.what}`);
      return { authorization: `Bearer ${token}` };
    };
    const answer = await askForToken(realm, query, login);
    if (!login) return readGrant(answer);
    // An expired login must not block a public chart. Some token services refuse it at once, but ECR Public's, whose
    // logins last 12 hours, gives a token that the registry then refuses.
    if (REFUSALS.includes(answer.status)) return readGrant(await askForToken(realm, query, undefined));
    const withoutLogin = lazy(async () => {
      const anonymous = await askForToken(realm, query, undefined);
      return anonymous.status === 200 ? readGrant(anonymous) : undefined;
    });
    return { ...readGrant(answer), withoutLogin };
  }

  return async (repository, url, request, what) => {
    const advice = { what, login: loginAdvice(http.target(url).host) };
    const keyOf = (origin: string): string => `${origin}/${url.host}/${repository}`;
    const challenged = new Set<string>();
    for (;;) {
      const sent = new Map<string, Grant | undefined>();
      const access: Request["access"] = (origin) => sent.set(origin, granted.get(keyOf(origin))).get(origin);
      const answer = await http.send(url, { ...request, access });
      const { origin } = answer.url;
      const used = sent.get(origin);
      // A registry may redirect to a second one, which has a challenge of its own.
      if (answer.status === 401 && !challenged.has(origin) && challenged.size <= 2) {
        challenged.add(origin);
        // Requests that were refused with the same token share the one that replaces it.
        const grant = await renewals(`${keyOf(origin)} ${used?.authorization}`, () =>
          respond(answer, repository, advice),
        );
        if (!grant) return expectOk(answer, advice);
        granted.set(keyOf(origin), grant);
        continue;
      }
      const anonymous = REFUSALS.includes(answer.status) ? await used?.withoutLogin?.() : undefined;
      if (!anonymous) return expectOk(answer, advice);
      const second = await http.send(url, { ...request, access: (at) => (at === origin ? anonymous : access(at)) });
      // The chart may be private, and then the login still serves other requests and its refusal is the one to report.
      if (second.status !== 200) return expectOk(answer, advice);
      granted.set(keyOf(origin), anonymous);
      return second;
    }
  };
}
