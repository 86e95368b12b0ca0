import { dig, listAt, textAt, textsAt } from "../../base/data";
import { checkDigest, isDigest, keptArchive } from "./archive";
import { sha256, type Cache } from "./cache";
import { annotationsOf, metadataOf, type Chart, type ChartSource } from "./chart";
import { canonicalHost, DOCKER_HUB } from "./docker-config";
import { invalid, shown } from "../http/failure";
import { httpUrl, jsonOf, type Http } from "../http/client";
import { LIMITS, MOST_PAGES, tooLarge, type SizeLimit } from "../http/limits";
import { authenticated } from "./oci-auth";
import { oncePerKey } from "../../base/once";
import { isLoopback } from "../http/proxy";
import type { Answer } from "../http/transport";

const MANIFEST_TYPES = [
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
].join(", ");
const HELM_CONFIG = "application/vnd.cncf.helm.config.v1+json";
/** The second is what Helm wrote before 3.7. */
const HELM_LAYERS = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];

interface OciRepository {
  /** Such as `karpenter/karpenter`. */
  path: string;
  /** Its folder in the registry's API. */
  api: URL;
  label: string;
}

interface OciManifest {
  digest: string;
  content: unknown;
}

export interface OciSource extends ChartSource {
  /** The digest of a tag's manifest: what an OCIRepository's `ref.digest` holds. */
  digest(chart: Chart, tag: string): Promise<string>;
}

function repositoryOf({ repository, name, insecure }: Chart): OciRepository {
  const address = `${repository.replace(/\/+$/, "")}/${name}`;
  const [, host = "", typed = ""] = /^oci:\/\/([^/?#\\]+)((?:\/[a-z0-9][\w.-]*)+)$/i.exec(address) ?? [];
  if (!typed || !URL.canParse(`https://${host}`)) {
    throw invalid(`${shown(address)} is not an OCI address`, "Write it as oci://HOST/PATH, with no tag.");
  }
  const scheme = insecure || isLoopback(new URL(`https://${host}`)) ? "http" : "https";
  const origin = new URL(`${scheme}://${canonicalHost(host)}`);
  const path = origin.host === DOCKER_HUB && !typed.includes("/", 1) ? `library${typed}` : typed.slice(1);
  return { path, api: new URL(`/v2/${path}/`, origin), label: shown(address) };
}

/** `page` is the address that gave `answer`. */
function findNextPage(page: URL, { headers, url }: Answer): URL | undefined {
  const links = String(headers.link ?? "").matchAll(/<([^<>]*)>([^<]*)/g);
  const address = [...links].find((link) => /\brel\s*=\s*"?next\b/i.test(link[2] ?? ""))?.[1];
  if (address === undefined) return undefined;
  const next = httpUrl(address, url);
  // Only a link's query can be trusted. Artifactory leaves its repository out of the path, Nexus adds a prefix that it
  // does not serve, and no registry knows the path of a mirror before it.
  return next.origin === url.origin && next.pathname.endsWith("/tags/list") ? new URL(next.search, page) : next;
}

export function ociRegistries(http: Http, cache: Cache, env: NodeJS.ProcessEnv): OciSource {
  const get = authenticated(http, env);
  const tagLists = oncePerKey<Promise<string[]>>();
  const manifests = oncePerKey<Promise<OciManifest>>();
  const configs = oncePerKey<Promise<unknown>>();

  async function listTags({ path, api, label }: OciRepository): Promise<string[]> {
    const tags = new Set<string>();
    let url: URL | undefined = new URL("tags/list?n=1000", api);
    for (let pages = 0, bytes = 0; url; pages++) {
      if (pages === MOST_PAGES) throw invalid(`the tag list of ${label} runs past the limit of ${MOST_PAGES} pages`);
      const headers = { "accept-encoding": "gzip" };
      const answer = await get(path, url, { limit: LIMITS.tagList, headers }, label);
      bytes += answer.body.length;
      if (bytes > LIMITS.tagList.bytes) throw tooLarge(`the tag list of ${label}`, LIMITS.tagList);
      const page = jsonOf(answer);
      const listed = dig(page, "tags");
      if (listed !== null && !Array.isArray(listed)) throw invalid(`${shown(answer.url)} is not a tag list`);
      for (const tag of textsAt(page, "tags")) tags.add(tag);
      const isRedirected: boolean = answer.url.href !== http.target(url).href;
      url = findNextPage(isRedirected ? answer.url : url, answer);
    }
    return [...tags];
  }

  function manifestOf({ path, api, label }: OciRepository, version: string): Promise<OciManifest> {
    const reference = version.replaceAll("+", "_");
    return manifests(`${api.href} ${reference}`, async () => {
      if (!isDigest(reference) && !/^\w[\w.-]{0,127}$/.test(reference)) {
        throw invalid(`${JSON.stringify(version)} is not an OCI tag or digest`, `Pin a tag that ${label} has.`);
      }
      const what = `${label} ${version}`;
      const request = { limit: LIMITS.document, headers: { accept: MANIFEST_TYPES } };
      const answer = await get(path, new URL(`manifests/${reference}`, api), request, what);
      const promised = isDigest(reference) ? reference : String(answer.headers["docker-content-digest"]);
      if (isDigest(promised)) checkDigest(answer.body, promised, `the manifest of ${what}`);
      return { digest: `sha256:${sha256(answer.body)}`, content: jsonOf(answer) };
    });
  }

  function digestOf(descriptor: unknown, what: string, limit: SizeLimit): string {
    const digest = textAt(descriptor, "digest") ?? "";
    if (!isDigest(digest)) throw invalid(`the manifest gives no digest for ${what}`);
    if (Number(dig(descriptor, "size")) > limit.bytes) throw tooLarge(what, limit);
    return digest;
  }

  /** Chart.yaml as JSON. It is kept, since registries ration requests and a digest's content never changes. */
  function configOf({ path, api, label }: OciRepository, descriptor: unknown): Promise<unknown> {
    const what = `the description of ${label}`;
    const digest = digestOf(descriptor, what, LIMITS.document);
    return configs(digest, async () => {
      const url = new URL(`blobs/${digest}`, api);
      const name = `configs/${digest.replace(":", "-")}.json`;
      const kept = cache.read(name);
      if (kept && `sha256:${sha256(kept)}` === digest) return jsonOf({ url, body: kept });
      const answer = await get(path, url, { limit: LIMITS.document }, what);
      checkDigest(answer.body, digest, what);
      cache.write(name, answer.body);
      return jsonOf(answer);
    });
  }

  return {
    async versions(chart) {
      const repository = repositoryOf(chart);
      const tags = await tagLists(repository.api.href, () => listTags(repository));
      return tags.map((tag) => ({ version: tag.replaceAll("_", "+"), tag }));
    },
    digest: async (chart, tag) => (await manifestOf(repositoryOf(chart), tag)).digest,
    async metadata(chart, version) {
      const repository = repositoryOf(chart);
      const { content } = await manifestOf(repository, version);
      const isChart = textAt(content, "config", "mediaType") === HELM_CONFIG;
      const config = isChart ? await configOf(repository, dig(content, "config")) : undefined;
      const own = metadataOf(isDigest(version) ? (textAt(config, "version") ?? version) : version, config);
      const annotations = annotationsOf(content);
      const source = annotations["org.opencontainers.image.source"];
      return {
        ...own,
        created: annotations["org.opencontainers.image.created"],
        sources: own.sources.length === 0 && source ? [source] : own.sources,
        annotations: { ...annotations, ...own.annotations },
      };
    },
    async archive(chart, version) {
      const repository = repositoryOf(chart);
      const { path, api, label } = repository;
      const layers = listAt((await manifestOf(repository, version)).content, "layers");
      // Flux takes the first layer of an artifact that Helm did not push.
      const layer = layers.find((one) => HELM_LAYERS.includes(textAt(one, "mediaType") ?? "")) ?? layers[0];
      if (!layer) throw invalid(`${label} ${version} is not a Helm chart: it has no layer`, "Check the URL.");
      const what = `the archive of ${label} ${version}`;
      const digest = digestOf(layer, what, LIMITS.packed);
      const url = new URL(`blobs/${digest}`, api);
      return keptArchive(cache, what, digest, async () => {
        const { body } = await get(path, url, { limit: LIMITS.packed }, what);
        checkDigest(body, digest, what);
        return body;
      });
    },
  };
}
