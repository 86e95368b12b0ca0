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

const SUFFIXES = "n u m  k M G T P E".split(" ");

/** Undefined for what Kubernetes would not read as a quantity. */
export function parseQuantity(value: unknown): number | undefined {
  if (typeof value !== "string") return typeof value === "number" ? value : undefined;
  const [, digits, binary, exponent, suffix = ""] =
    /^([+-]?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/.exec(value.trim()) ?? [];
  if (digits === undefined) return undefined;
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(`${digits}e${exponent ?? (SUFFIXES.indexOf(suffix) - 3) * 3}`);
}

/** Undefined for what is no quantity, such as a variable. */
export function parseAmount(resource: string, written: unknown): number | undefined {
  const quantity = parseQuantity(written);
  if (quantity === undefined || quantity < 0) return undefined;
  // Binary fractions would otherwise round 1.1 CPUs up to 1101m.
  return Math.ceil(Number((quantity * (resource === "cpu" ? 1000 : 1)).toPrecision(15)));
}

export const isHugePages = (resource: string): boolean => resource.startsWith("hugepages-");

/** Rounds down to whole MiB, so that a pod can ask for what is shown. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === "cpu") return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  const isBytes = resource === "memory" || resource === "ephemeral-storage" || isHugePages(resource);
  if (!isBytes || amount < MIB) return String(amount);
  return amount % GIB === 0 ? `${amount / GIB}Gi` : `${Math.floor(amount / MIB)}Mi`;
}
