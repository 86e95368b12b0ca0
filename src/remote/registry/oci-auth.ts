import { textAt } from "../../base/data";
import { DOCKER_HUB, registryLogin, type Login } from "./docker-config";
import { invalid, shown } from "../http/failure";
import { expectOk, httpUrl, jsonOf, type Advice, type Http, type Request } from "../http/client";
import { LIMITS } from "../http/limits";
import { oncePerKey } from "../../base/once";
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

type RegistryGet = (repository: string, url: URL, request: Request, what: string) => Promise<Answer>;

/** Reads from registries, answering their challenges. Resolves only with a 200. */
export function authenticated(http: Http, env: NodeJS.ProcessEnv): RegistryGet {
  const stored = oncePerKey<Promise<Login | undefined>>();
  const loginAt = async (url: URL): Promise<Login | undefined> =>
    loginOf(url) ?? stored(url.origin, () => registryLogin(url, env));
  /** By origin and repository. */
  const granted = new Map<string, string | undefined>();
  const renewals = oncePerKey<Promise<string | undefined>>();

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

  async function respond(refused: Answer, repository: string, advice: Advice): Promise<string | undefined> {
    const registry = refused.url;
    const challenge = bearerChallenge(refused.headers["www-authenticate"] ?? "");
    if (!challenge) return basicFor(await loginAt(registry));
    const address = challenge.get("realm");
    if (!address) throw invalid(`${registry.host} asks for a token, but does not say where to get one`);
    const realm = httpUrl(address, new URL(registry.origin));
    const issuer = http.target(realm);
    const own = issuer.origin === registry.origin || issuer.origin === TOKEN_SERVICES[registry.origin];
    const login = await loginAt(own ? registry : issuer);
    if (!own) advice.login += ` Its tokens come from ${issuer.host}, which gets only a login stored for that host.`;
    const service = challenge.get("service");
    const query = { ...(service && { service }), scope: challenge.get("scope") ?? `repository:${repository}:pull` };
    let answer = await askForToken(realm, query, login);
    // An expired login, as ECR Public's is after 12 hours, must not block a public chart.
    if (login && [400, 401, 403].includes(answer.status)) answer = await askForToken(realm, query, undefined);
    const grant = jsonOf(expectOk(answer, { ...advice, what: `a token for ${advice.what}` }));
    const token = textAt(grant, "token") || textAt(grant, "access_token");
    if (!token || !/^[!-~]+$/.test(token)) throw invalid(`${shown(issuer)} gave no usable token for ${advice.what}`);
    return `Bearer ${token}`;
  }

  return async (repository, url, request, what) => {
    const advice = { what, login: loginAdvice(http.target(url).host) };
    const keyOf = (origin: string): string => `${origin}/${url.host}/${repository}`;
    const challenged = new Set<string>();
    for (;;) {
      const sent = new Map<string, string | undefined>();
      const access: Request["access"] = (origin) => ({
        authorization: sent.set(origin, granted.get(keyOf(origin))).get(origin),
      });
      const answer = await http.send(url, { ...request, access });
      const { origin } = answer.url;
      // A registry may redirect to a second one, which has a challenge of its own.
      if (answer.status !== 401 || challenged.has(origin) || challenged.size > 2) return expectOk(answer, advice);
      challenged.add(origin);
      // Requests that were refused with the same token share the one that replaces it.
      const renewal = renewals(`${keyOf(origin)} ${sent.get(origin)}`, () => respond(answer, repository, advice));
      const authorization = await renewal;
      if (!authorization) return expectOk(answer, advice);
      granted.set(keyOf(origin), authorization);
    }
  };
}
