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
