import { invalid, type DownloadError } from "./failure";

const MiB = 1024 * 1024;

export interface SizeLimit {
  bytes: number;
  of: string;
}

export const LIMITS = {
  index: { bytes: 256 * MiB, of: "a chart index" },
  tagList: { bytes: 256 * MiB, of: "a tag list" },
  packed: { bytes: 20 * MiB, of: "a packed chart" },
  unpacked: { bytes: 100 * MiB, of: "an unpacked chart" },
  /** The size of manifest that the OCI distribution specification expects clients to take. */
  document: { bytes: 4 * MiB, of: "a registry's answer" },
  api: { bytes: 128 * MiB, of: "an API response" },
} satisfies Record<string, SizeLimit>;

export const MOST_PAGES = 200;
export const MOST_REDIRECTS = 10;

export function tooLarge(what: string, limit: SizeLimit): DownloadError {
  return invalid(
    `${what} is larger than the limit of ${limit.bytes / MiB} MiB for ${limit.of}`,
    "Check that the URL is the one you mean. If it is, tell whoever publishes it.",
  );
}
