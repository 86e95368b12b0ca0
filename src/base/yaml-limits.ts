import { refusal, startOf } from "./located";

export interface YamlLimits {
  bytes: number;
  depth: number;
  /** How many values aliases may add to one document. */
  aliased: number;
  /** Whether what Go's parsers take beyond the standard is taken too, as it must be in the files that they read. */
  lenient: boolean;
}

export const MiB = 1024 * 1024;
export const CONFIG_LIMITS: YamlLimits = { bytes: MiB, depth: 64, aliased: 200_000, lenient: false };
export const MANIFEST_LIMITS: YamlLimits = { bytes: 16 * MiB, depth: 200, aliased: 1_000_000, lenient: true };

export function checkSize(file: string, bytes: number, limits: YamlLimits): void {
  if (bytes <= limits.bytes) return;
  throw refusal(`the file is larger than the limit of ${limits.bytes / MiB} MiB`, "Split it up.", startOf(file));
}
