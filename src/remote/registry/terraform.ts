import { dig, listAt, textAt } from "../../base/data";
import { invalid, shown } from "../http/failure";
import { expectOk, httpUrl, jsonOf, type Http } from "../http/client";
import { LIMITS } from "../http/limits";
import { oncePerKey } from "../../base/once";
import type { Answer } from "../http/transport";
import { findTerraformToken, nameTokenVariable } from "./terraform-config";

export interface ModuleAddress {
  host: string;
  namespace: string;
  name: string;
  system: string;
  /** What follows `//`, or empty. */
  subdirectory: string;
}

/** Undefined for a source that is not in a registry, such as a path or a git URL. */
export function moduleAddress(source: string): ModuleAddress | undefined {
  const pattern = /^(?:([\w-]+(?:\.[\w-]+)+(?::\d+)?)\/)?(\w[\w-]*)\/(\w[\w-]*)\/([a-z0-9]+)(?:\/\/([^?]*))?$/i;
  const [, typedHost = "registry.terraform.io", namespace, name, system, subdirectory = ""] =
    pattern.exec(source) ?? [];
  const host = typedHost.toLowerCase();
  // Terraform reads these two hosts as git shorthands.
  if (!namespace || !name || !system || host === "github.com" || host === "bitbucket.org") return undefined;
  return { host, namespace, name, system, subdirectory };
}

export function terraformRegistries(http: Http, env: NodeJS.ProcessEnv): (source: string) => Promise<string[]> {
  const services = oncePerKey<Promise<URL>>();
  const modules = oncePerKey<Promise<string[]>>();

  async function get(host: string, url: URL, what: string): Promise<Answer> {
    const home = httpUrl(`https://${host}`).origin;
    const token = findTerraformToken(host, env);
    const answer = await http.send(url, {
      limit: LIMITS.index,
      headers: { "accept-encoding": "gzip" },
      access: (origin) => (token && origin === home ? { authorization: `Bearer ${token}` } : undefined),
    });
    return expectOk(answer, { what, login: `Run \`terraform login ${host}\`, or set ${nameTokenVariable(host)}.` });
  }

  async function discover(host: string): Promise<URL> {
    const url = httpUrl(`https://${host}/.well-known/terraform.json`);
    const address = textAt(jsonOf(await get(host, url, `a Terraform registry at ${host}`)), "modules.v1");
    if (!address) throw invalid(`${host} offers no module registry`, "Check the host in the module's source.");
    return httpUrl(address.replace(/\/?$/, "/"), url);
  }

  return async (source) => {
    const address = moduleAddress(source);
    if (!address) throw invalid(`${shown(source)} is not a registry module`, "Write it as NAMESPACE/NAME/PROVIDER.");
    const { host, namespace, name, system } = address;
    const path = `${namespace}/${name}/${system}`;
    return modules(`${host}/${path}`, async () => {
      const service = await services(host, () => discover(host));
      const answer = await get(host, new URL(`${path}/versions`, service), `module ${path}`);
      const module = dig(jsonOf(answer), "modules", 0);
      if (!module) throw invalid(`${shown(answer.url)} is not a list of module versions`);
      return listAt(module, "versions").flatMap((entry) => textAt(entry, "version") ?? []);
    });
  };
}
