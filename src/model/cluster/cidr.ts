import { isIPv4 } from "node:net";

export interface Range {
  start: number;
  prefix: number;
}

const sizeOf = (prefix: number): number => 2 ** (32 - prefix);

export function parseCidr(cidr: string): Range {
  const [address = "", prefix = ""] = cidr.split("/");
  return { start: address.split(".").reduce((sum, octet) => sum * 256 + Number(octet), 0), prefix: Number(prefix) };
}

export function isCidr(text: string): boolean {
  const [, address, prefix] = /^([\d.]+)\/(\d+)$/.exec(text) ?? [];
  return isIPv4(address ?? "") && Number(prefix) <= 32;
}

export function formatCidr({ start, prefix }: Range): string {
  return `${[24, 16, 8, 0].map((shift) => (start >>> shift) & 255).join(".")}/${prefix}`;
}

/** The range with its host bits cleared. */
export function aligned({ start, prefix }: Range): Range {
  return { start: start - (start % sizeOf(prefix)), prefix };
}

/** Part `index` of the range cut into `2 ** bits`. */
export function subnet({ start, prefix }: Range, bits: number, index: number): Range {
  return { start: start + index * sizeOf(prefix + bits), prefix: prefix + bits };
}

export function contains(outer: Range, inner: Range): boolean {
  return outer.prefix <= inner.prefix && aligned({ ...inner, prefix: outer.prefix }).start === aligned(outer).start;
}

export const overlaps = (a: Range, b: Range): boolean => contains(a, b) || contains(b, a);

export function isPrivate(range: Range): boolean {
  return ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"].some((block) => contains(parseCidr(block), range));
}
