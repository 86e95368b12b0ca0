import { isBefore } from "../../base/versions";

/** Extended support for anything older ended before our tables were made. */
export const OLDEST_KUBERNETES = "1.32";
/** Only a cluster whose config and files name no version gets this one. */
export const DEFAULT_KUBERNETES = "1.36";
export const NEWEST_KUBERNETES = "1.36";

const STANDARD_SUPPORT_ENDS: Record<string, string> = {
  "1.28": "2024-11-26",
  "1.29": "2025-03-23",
  "1.30": "2025-07-23",
  "1.31": "2025-11-26",
  "1.32": "2026-03-23",
  "1.33": "2026-07-29",
  "1.34": "2026-12-02",
  "1.35": "2027-03-27",
  "1.36": "2027-08-02",
};

/** The day on which EKS's standard support for a minor ends. Undefined outside the table. */
export function standardSupportEnds(minor: string): string | undefined {
  return STANDARD_SUPPORT_ENDS[minor];
}

export function outOfStandardSupport(minor: string, now: Date): boolean {
  const ends = standardSupportEnds(minor);
  return ends ? now >= new Date(ends) : isBefore(minor, OLDEST_KUBERNETES);
}
