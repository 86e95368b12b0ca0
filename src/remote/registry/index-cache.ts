// A kept index is two files: a label with its ETag, Last-Modified and size, and the index under a name that the label
// decides. So runs that share the cache never pair one's label with another's index.
import type { Answer } from "../http/transport";
import { sha256, type Cache } from "./cache";

export interface KeptIndex {
  /** The headers that ask whether it is still current. */
  conditions: Record<string, string>;
  body: Buffer;
}

const nameLabel = (url: URL): string => `indexes/${sha256(url.href)}`;
const nameBody = (url: URL, label: Buffer): string => `${nameLabel(url)}-${sha256(label)}`;

export function readKeptIndex(cache: Cache, url: URL): KeptIndex | undefined {
  const label = cache.read(nameLabel(url));
  const body = label && cache.read(nameBody(url, label));
  if (!body) return undefined;
  const [etag, modified = "", size] = label.toString().split("\n");
  if (body.length !== Number(size)) return undefined;
  return { conditions: etag ? { "if-none-match": etag } : { "if-modified-since": modified }, body };
}

export function keepIndex(cache: Cache, url: URL, { headers, body }: Answer): void {
  const { etag = "", "last-modified": modified = "", date = "" } = headers;
  // A date counts whole seconds, so it cannot vouch for an index that was fetched as it changed.
  const isSettled = Date.parse(date) - Date.parse(modified) > 1000;
  if (!etag && !isSettled) return;
  const former = cache.read(nameLabel(url));
  if (former) cache.remove(nameBody(url, former));
  const label = Buffer.from(`${etag}\n${modified}\n${body.length}\n`);
  cache.write(nameBody(url, label), body);
  cache.write(nameLabel(url), label);
}
