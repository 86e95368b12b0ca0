import { count } from "../../../base/terminal";

const [HOUR, DAY] = [3_600_000, 86_400_000];

/** A date of publication as a time. Reproducible builds write 1970, and a date far ahead would hold a version for good. */
export function publishedAt(created: string | undefined, now: number): number | undefined {
  const time = Date.parse(created ?? "");
  return time > Date.UTC(2001, 0) && time < now + DAY ? time : undefined;
}

/** "3 days", rounded down. */
export function spanOf(ms: number): string {
  if (ms >= 2 * DAY) return count(Math.floor(ms / DAY), "day");
  return ms >= HOUR ? count(Math.floor(ms / HOUR), "hour") : "less than an hour";
}
