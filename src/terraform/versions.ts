import { compareReleases } from "../facts/versions";
import type { Instance } from "./roots";
import { textOf } from "./value";

/** Stands for "any" in one place of a version. */
const HIGHEST = 99999;

function ceiling(constraint: string): number[] {
  const [, operator = "=", version] = /^\s*(=|!=|~>|[<>]=?)?\s*v?(\d+(?:\.\d+)*)/.exec(constraint) ?? [];
  if (!version || /^[!>]/.test(operator)) return [HIGHEST];
  const parts = version.split(".").map(Number);
  if (operator === "~>") return [...parts.slice(0, Math.max(1, parts.length - 1)), HIGHEST];
  if (operator !== "<") return parts;
  const last = parts.findLastIndex((part) => part > 0);
  return [...parts.slice(0, last), (parts[last] ?? 1) - 1, HIGHEST];
}

/** The newest version that a module call's constraint or git tag admits. Undefined for a branch or a commit. */
export function newestAllowed(call: Instance): string | undefined {
  if (call.source?.includes("github.com")) return /[?&]ref=v?(\d+\.\d+\.\d+)(&|$)/.exec(call.source)?.[1];
  const constraints = (textOf(call.get("version")) ?? "").split(",");
  return constraints.map((one) => ceiling(one).join(".")).sort(compareReleases)[0];
}
