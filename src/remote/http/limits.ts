import { gunzipSync } from "node:zlib";
import { codeOf, refusal } from "../../base/located";
import { MiB } from "../../base/yaml-limits";
import { invalid, type DownloadError } from "./failure";

export interface SizeLimit {
  bytes: number;
  of: string;
}

export const LIMITS = {
  index: { bytes: 256 * MiB, of: "a chart index" },
  tagList: { bytes: 256 * MiB, of: "a tag list" },
  packed: { bytes: 20 * MiB, of: "a packed chart" },
  provider: { bytes: 512 * MiB, of: "a provider's package" },
  unpacked: { bytes: 100 * MiB, of: "an unpacked chart" },
  /** The size of manifest that the OCI distribution specification expects clients to take. */
  document: { bytes: 4 * MiB, of: "a registry's answer" },
  api: { bytes: 128 * MiB, of: "an API response" },
} satisfies Record<string, SizeLimit>;

export const MOST_PAGES = 200;
export const MOST_REDIRECTS = 10;

/** How long a server may stay silent. */
export function readTimeoutSeconds(env: NodeJS.ProcessEnv): number {
  const seconds = Number(env.GITOPS_INIT_TIMEOUT || 15);
  if (seconds > 0 && seconds <= 3600) return seconds;
  throw refusal("GITOPS_INIT_TIMEOUT is not a number of seconds up to 3600", "For example: GITOPS_INIT_TIMEOUT=60");
}

export function tooLarge(what: string, limit: SizeLimit): DownloadError {
  return invalid(
    `${what} is larger than the limit of ${limit.bytes / MiB} MiB for ${limit.of}`,
    "Check that the URL is the one you mean. If it is, tell whoever publishes it.",
  );
}

export function gunzip(packed: Buffer, what: string, limit: SizeLimit): Buffer {
  try {
    return gunzipSync(packed, { maxOutputLength: limit.bytes, chunkSize: 256 * 1024 });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") throw tooLarge(what, limit);
    throw invalid(`${what} is corrupt: it is not complete gzip data`);
  }
}
