// Terraform providers: their versions, and the hashes that a lock file records.
import pLimit from "p-limit";
import { byText, listAt, mapAt, textAt, textsAt, unique } from "../../base/data";
import { oncePerKey } from "../../base/once";
import { httpUrl, jsonOf } from "../http/client";
import { invalid, shown } from "../http/failure";
import { LIMITS } from "../http/limits";
import { checkDigest } from "./archive";
import type { Cache } from "./cache";
import { hashPackage } from "./provider-hash";
import type { TerraformHosts } from "./terraform";

/** `name` is such as `hashicorp/aws`. */
export interface Provider {
  host: string;
  name: string;
}

export interface ProviderSource {
  /** Undefined when the host offers no providers, as a mirror of modules may not. */
  providerVersions(provider: Provider): Promise<string[] | undefined>;
  /** A `zh:` for every package and, `withContents`, an `h1:` for each common platform, which may cost a download each. */
  providerHashes(provider: Provider, version: string, withContents: boolean): Promise<string[]>;
}

const COMMON_PLATFORMS = ["linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"];
const CONTENT_HASH = /^h1:[A-Za-z0-9+/]{43}=$/;

interface ProviderIndex {
  api: URL;
  /** By version, each such as `linux/amd64`. */
  platforms: Map<string, string[]>;
}

export function providerRegistries({ get, findService }: TerraformHosts, cache: Cache): ProviderSource {
  const indexes = oncePerKey<Promise<ProviderIndex | undefined>>();
  const hashes = oncePerKey<Promise<string[]>>();
  // A package is held in memory, and may be hundreds of megabytes.
  const oneAtATime = pLimit(1);

  function readIndex({ host, name }: Provider): Promise<ProviderIndex | undefined> {
    return indexes(`${host}/${name}`, async () => {
      const service = await findService(host, "providers.v1");
      if (!service) return undefined;
      const api = new URL(`${name}/`, service);
      const listed = listAt(jsonOf(await get(host, new URL("versions", api), `provider ${name}`)), "versions");
      const listPlatforms = (entry: unknown): string[] =>
        listAt(entry, "platforms").map((one) => `${textAt(one, "os")}/${textAt(one, "arch")}`);
      return { api, platforms: new Map(listed.map((entry) => [textAt(entry, "version") ?? "", listPlatforms(entry)])) };
    });
  }

  async function hashDownload(host: string, url: URL, checksum: string, what: string): Promise<string> {
    if (!/^[\da-f]{64}$/.test(checksum)) throw invalid(`the registry gives no checksum for ${what}`);
    const kept = cache.read(`providers/${checksum}`)?.toString() ?? "";
    if (CONTENT_HASH.test(kept)) return kept;
    const { body } = await get(host, url, what, LIMITS.provider);
    checkDigest(body, `sha256:${checksum}`, what);
    const hash = await hashPackage(body).catch(() => {
      throw invalid(`${what} is corrupt: it is not a complete zip archive`);
    });
    cache.write(`providers/${checksum}`, Buffer.from(hash));
    return hash;
  }

  async function listHashes(provider: Provider, version: string, withContents: boolean): Promise<string[]> {
    const { host, name } = provider;
    const what = `provider ${name} ${version}`;
    const index = await readIndex(provider);
    const published = index?.platforms.get(version) ?? [];
    const common = COMMON_PLATFORMS.filter((platform) => published.includes(platform));
    const packages = await Promise.all(
      (common.length > 0 ? common : COMMON_PLATFORMS.slice(0, 1)).map(async (platform) => {
        const url = new URL(`${encodeURIComponent(version)}/download/${platform}`, index?.api);
        const description = jsonOf(await get(host, url, what));
        return { description, locate: (key: string) => httpUrl(textAt(description, key) ?? "", url) };
      }),
    );
    const found: string[] = [];
    for (const url of unique(packages.map(({ locate }) => locate("shasums_url").href))) {
      const sums = (await get(host, new URL(url), `the checksums of ${what}`)).body
        .toString()
        .match(/^[\da-f]{64}(?=\s)/gm);
      if (!sums) throw invalid(`${shown(url)} is not a list of checksums`);
      found.push(...sums.map((sum) => `zh:${sum}`));
    }
    for (const { description, locate } of withContents ? packages : []) {
      // OpenTofu's registry tells these hashes for every platform.
      const told = Object.values(mapAt(description, "packages"))
        .flatMap((one) => textsAt(one, "hashes"))
        .filter((hash) => CONTENT_HASH.test(hash));
      const download = (): Promise<string> =>
        hashDownload(host, locate("download_url"), textAt(description, "shasum") ?? "", `a package of ${what}`);
      found.push(...(told.length > 0 ? told : [await oneAtATime(download)]));
    }
    return unique(found).sort(byText);
  }

  return {
    async providerVersions(provider) {
      const index = await readIndex(provider);
      return index && [...index.platforms.keys()];
    },
    providerHashes: (provider, version, withContents) =>
      hashes(JSON.stringify([provider, version, withContents]), () => listHashes(provider, version, withContents)),
  };
}
