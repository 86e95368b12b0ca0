// The versions of EKS add-ons, which only AWS's API lists.
import { listAt, textAt } from "../../base/data";
import { expectOk, httpUrl, jsonOf, type Access, type Http } from "../http/client";
import { DownloadError, invalid } from "../http/failure";
import { LIMITS, MOST_PAGES } from "../http/limits";

export interface Addon {
  name: string;
  kubernetes: string;
  region: string;
}

const LOGIN = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to credentials that allow eks:DescribeAddonVersions.";

/** Credentials come from the environment alone, so that a run never waits on a login or a metadata service. */
async function signRequest(url: URL, region: string, env: NodeJS.ProcessEnv): Promise<Access> {
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = env;
  if (!accessKeyId || !secretAccessKey)
    throw new DownloadError("denied", "only the AWS API lists an add-on's versions", LOGIN);
  const { default: aws4 } = await import("aws4");
  const request = { service: "eks", region, host: url.host, path: url.pathname + url.search };
  const { headers = {} } = aws4.sign(request, { accessKeyId, secretAccessKey, sessionToken });
  const own = Object.entries(headers).filter(([name]) => name.startsWith("X-Amz-"));
  return {
    authorization: String(headers.Authorization),
    headers: Object.fromEntries(own.map(([name, value]) => [name.toLowerCase(), String(value)])),
  };
}

export async function listAddonVersions(
  http: Http,
  env: NodeJS.ProcessEnv,
  { name, kubernetes, region }: Addon,
): Promise<string[]> {
  // The region comes from the repository, and must not be able to name another host.
  if (!/^[a-z]+(-[a-z]+)+-\d+$/.test(region))
    throw invalid(`${JSON.stringify(region)} is not an AWS region`, "Correct it.");
  const own = `https://eks.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  const endpoint = (env.AWS_ENDPOINT_URL_EKS || env.AWS_ENDPOINT_URL || own).replace(/\/+$/, "");
  const query = new URLSearchParams({ addonName: name, kubernetesVersion: kubernetes });
  const versions: string[] = [];
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const url = httpUrl(`${endpoint}/addons/supported-versions?${query.toString()}`);
    const signed = await signRequest(url, region, env);
    const answer = await http.send(url, {
      limit: LIMITS.api,
      access: (origin) => (origin === url.origin ? signed : undefined),
    });
    const page = jsonOf(expectOk(answer, { what: `the versions of add-on ${name}`, login: LOGIN }));
    const entries = listAt(page, "addons").flatMap((addon) => listAt(addon, "addonVersions"));
    versions.push(...entries.flatMap((entry) => textAt(entry, "addonVersion") ?? []));
    const next = textAt(page, "nextToken");
    if (!next) return versions;
    query.set("nextToken", next);
  }
  throw invalid(`the versions of add-on ${name} run past the limit of ${MOST_PAGES} pages`);
}
