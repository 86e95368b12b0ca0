import { dig, listAt, textAt } from "../../base/data";
import { invalid, shown } from "../http/failure";
import { expectOk, httpUrl, jsonOf, type Http } from "../http/client";
import { LIMITS, type SizeLimit } from "../http/limits";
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

export interface TerraformHosts {
  /** Sends the user's token for `host`, but only to that host itself. */
  get: (host: string, url: URL, what: string, limit?: SizeLimit) => Promise<Answer>;
  findService: (host: string, service: "modules.v1" | "providers.v1") => Promise<URL | undefined>;
}

export function openTerraformHosts(http: Http, env: NodeJS.ProcessEnv): TerraformHosts {
  const directories = oncePerKey<Promise<Answer>>();

  const get: TerraformHosts["get"] = async (host, url, what, limit = LIMITS.index) => {
    const home = httpUrl(`https://${host}`).origin;
    const token = findTerraformToken(host, env);
    const answer = await http.send(url, {
      limit,
      headers: { "accept-encoding": "gzip" },
      access: (origin) => (token && origin === home ? { authorization: `Bearer ${token}` } : undefined),
    });
    return expectOk(answer, { what, login: `Run \`terraform login ${host}\`, or set ${nameTokenVariable(host)}.` });
  };

  const findService: TerraformHosts["findService"] = async (host, service) => {
    const url = httpUrl(`https://${host}/.well-known/terraform.json`);
    const address = textAt(
      jsonOf(await directories(host, () => get(host, url, `a Terraform registry at ${host}`))),
      service,
    );
    return address ? httpUrl(address.replace(/\/?$/, "/"), url) : undefined;
  };

  return { get, findService };
}

export function moduleRegistries({ get, findService }: TerraformHosts): (source: string) => Promise<string[]> {
  const modules = oncePerKey<Promise<string[]>>();
  return async (source) => {
    const address = moduleAddress(source);
    if (!address) throw invalid(`${shown(source)} is not a registry module`, "Write it as NAMESPACE/NAME/PROVIDER.");
    const { host, namespace, name, system } = address;
    const path = `${namespace}/${name}/${system}`;
    return modules(`${host}/${path}`, async () => {
      const service = await findService(host, "modules.v1");
      if (!service) throw invalid(`${host} offers no module registry`, "Check the host in the module's source.");
      const answer = await get(host, new URL(`${path}/versions`, service), `module ${path}`);
      const module = dig(jsonOf(answer), "modules", 0);
      if (!module) throw invalid(`${shown(answer.url)} is not a list of module versions`);
      return listAt(module, "versions").flatMap((entry) => textAt(entry, "version") ?? []);
    });
  };
}
