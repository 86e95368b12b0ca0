import { textAt, textsAt } from "../../base/data";
import { digestLike, isDigest, keptArchive } from "./archive";
import type { Cache } from "./cache";
import { metadataOf, ociChart, type Chart, type ChartSource } from "./chart";
import { DownloadError, invalid, shown } from "../http/failure";
import { knownRepositories, repositoryAt, type KnownRepository } from "./helm-config";
import { expectOk, httpUrl, type Access, type Http, type Request } from "../http/client";
import { keepIndex, readKeptIndex } from "./index-cache";
import { readIndex, type ChartIndex, type IndexEntry } from "./index-file";
import { LIMITS } from "../http/limits";
import { oncePerKey } from "../../base/once";
import { compareVersions, parseVersion } from "../../base/versions";
import { basicOf } from "../http/basic-auth";

function folderOf(chart: Chart): URL {
  const url = httpUrl(chart.repository);
  url.pathname = url.pathname.replace(/\/*$/, "/");
  return url;
}

/** As in Helm, a relative address keeps the repository's query, which may be a signature. */
function within(folder: URL, address: string): URL {
  const url = httpUrl(address, folder);
  if (!URL.canParse(address) && !url.search && url.origin === folder.origin) url.search = folder.search;
  return url;
}

/** Flux ignores a `v` and build metadata, and of several such entries takes the one that was published last. */
function findEqualVersion(entries: IndexEntry[], version: string): IndexEntry | undefined {
  const wanted = parseVersion(version);
  const publishedAt = ({ summary }: IndexEntry): number => Date.parse(summary.created ?? "") || 0;
  const equal = entries.filter(({ summary }) => {
    const listed = parseVersion(summary.version);
    return wanted && listed && compareVersions(listed, wanted) === 0;
  });
  return equal.sort((a, b) => publishedAt(b) - publishedAt(a))[0];
}

const loginAdvice = (folder: URL): string =>
  `Store a login with \`helm repo add NAME ${shown(folder)} --username USER --password-stdin\`.`;

export function helmRepositories(http: Http, cache: Cache, env: NodeJS.ProcessEnv, oci: ChartSource): ChartSource {
  const indexes = oncePerKey<Promise<ChartIndex>>();
  let known: KnownRepository[] | undefined;

  function accessTo(folder: URL): Request["access"] {
    const home = http.target(folder);
    const stored = repositoryAt((known ??= knownRepositories(env)), home)?.access();
    const access: Access = { ...stored, authorization: basicOf(home) ?? stored?.authorization };
    return (origin) => (origin === home.origin ? access : undefined);
  }

  async function download(folder: URL): Promise<ChartIndex> {
    const url = within(folder, "index.yaml");
    const target = http.target(url);
    const kept = readKeptIndex(cache, target);
    const headers = { "accept-encoding": "gzip", ...kept?.conditions };
    const answer = await http.send(url, { limit: LIMITS.index, headers, access: accessTo(folder) });
    if (kept && answer.status === 304) return readIndex(kept.body, shown(target));
    const what = `the index of ${shown(folder)}`;
    const { body } = expectOk(answer, { what, login: loginAdvice(http.target(folder)) });
    const index = readIndex(body, shown(target));
    keepIndex(cache, target, answer);
    return index;
  }

  async function entriesOf(chart: Chart): Promise<IndexEntry[]> {
    const folder = folderOf(chart);
    const entries = (await indexes(folder.href, () => download(folder)))(chart.name);
    if (entries) return entries;
    const message = `chart ${chart.name} was not found in the index of ${shown(folder)}`;
    throw new DownloadError("missing", message, "Check the chart's name and the repository's URL.");
  }

  async function entryOf(chart: Chart, version: string): Promise<IndexEntry> {
    const entries = await entriesOf(chart);
    const entry = entries.find(({ summary }) => summary.version === version) ?? findEqualVersion(entries, version);
    if (entry) return entry;
    const message = `chart ${chart.name} ${version} was not found in the index of ${shown(folderOf(chart))}`;
    throw new DownloadError("missing", message, "Pin a version that the repository lists.");
  }

  return {
    versions: async (chart) => (await entriesOf(chart)).map((entry) => entry.summary),
    async metadata(chart, version) {
      const entry = await entryOf(chart, version);
      return metadataOf(entry.summary.version, entry.fields());
    },
    async archive(chart, version) {
      const fields = (await entryOf(chart, version)).fields();
      const folder = folderOf(chart);
      const what = `chart ${chart.name} ${version}`;
      const [address] = textsAt(fields, "urls");
      if (!address) throw invalid(`the index of ${shown(folder)} gives no URL for ${what}`);
      if (address.startsWith("oci://")) {
        const [, url = address, tag = version] = /^(.*):([^/:]+)$/.exec(address) ?? [];
        return oci.archive(ociChart(url), tag);
      }
      const listed = textAt(fields, "digest")?.toLowerCase();
      const digest = listed && (listed.includes(":") ? listed : `sha256:${listed}`);
      if (digest && !isDigest(digest))
        throw invalid(`the index of ${shown(folder)} has a malformed digest for ${what}`);
      let warning: string | undefined;
      const archive = await keptArchive(cache, `the archive of ${what}`, digest || undefined, async () => {
        const answer = await http.send(within(folder, address), { limit: LIMITS.packed, access: accessTo(folder) });
        const { body } = expectOk(answer, { what, login: loginAdvice(http.target(folder)) });
        // Helm and Flux install such a chart, so it is the one to judge.
        const actual = digest && digestLike(digest, body);
        if (actual !== digest) {
          const listing = `the index of ${shown(folder)} lists ${digest}`;
          warning = `the archive of ${what} has the digest ${actual}, but ${listing}; it may have been replaced`;
        }
        return body;
      });
      return warning ? { ...archive, warning } : archive;
    },
  };
}
