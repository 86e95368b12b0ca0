// Amounts of a resource. CPU counts in thousandths, and all else in whole units, as the scheduler rounds them.

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** An amount that the repository tells only within bounds. */
export interface Amount {
  least: number;
  most: number;
}

export const exactly = (amount: number): Amount => ({ least: amount, most: amount });
export const NONE = exactly(0);
export const ANY_AMOUNT: Amount = { least: 0, most: Infinity };

export const subtractAmounts = (from: Amount, ...parts: Amount[]): Amount =>
  parts.reduce((left, { least, most }) => ({ least: left.least - most, most: left.most - least }), from);

const FACTORS = new Map([
  ...["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].map((unit, index) => [unit, 1000 ** (index - 3)] as const),
  ...["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].map((unit, index) => [unit, 1024 ** (index + 1)] as const),
]);

/** Undefined for what is no quantity, such as a variable. */
export function parseAmount(resource: string, written: unknown): number | undefined {
  if (typeof written !== "string" && typeof written !== "number") return undefined;
  const [, digits, unit = ""] = /^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)([a-zA-Z]*)$/.exec(String(written)) ?? [];
  const factor = FACTORS.get(unit);
  if (digits === undefined || factor === undefined) return undefined;
  // Binary fractions would otherwise round 1.1 CPUs up to 1101m.
  return Math.ceil(Number((Number(digits) * factor * (resource === "cpu" ? 1000 : 1)).toPrecision(15)));
}

export const isHugePages = (resource: string): boolean => resource.startsWith("hugepages-");

/** Rounds down to whole MiB, so that a pod can ask for what is shown. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === "cpu") return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  const isBytes = resource === "memory" || resource === "ephemeral-storage" || isHugePages(resource);
  if (!isBytes || amount < MIB) return String(amount);
  return amount % GIB === 0 ? `${amount / GIB}Gi` : `${Math.floor(amount / MIB)}Mi`;
}
