const MINUTE = 60_000;
const UNITS: Record<string, number> = { m: MINUTE, h: 60 * MINUTE, d: 24 * 60 * MINUTE, w: 7 * 24 * 60 * MINUTE };

/** A duration that the schema accepted, such as `3d` or `2 weeks`. */
export function durationMs(duration: string | undefined): number {
  const [, amount = "0", unit = ""] = /^(\d+) ?([mhdw])?/.exec(duration ?? "") ?? [];
  return Number(amount) * (UNITS[unit] ?? 0);
}
