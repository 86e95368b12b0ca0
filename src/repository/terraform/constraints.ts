// A provider's version constraints, spelt as a lock file must hold them. Terraform refuses any other spelling or order.
import { unique } from "../../base/data";
import { compareReleases } from "../../base/versions";

const OPERATORS = [">", ">=", "", "~>", "<=", "<", "!="];

function spellTerm(term: string): string {
  const [, operator = "", numbers, rest = ""] = /^(?:=|(~>|[<>]=?|!=))?\s*v?(\d+(?:\.\d+){0,2})(.*)$/.exec(term) ?? [];
  if (!numbers) return term;
  const parts = numbers.split(".");
  const length = operator === "~>" ? Math.max(parts.length, 2) : 3;
  return `${operator} ${[...parts, 0, 0].slice(0, length).join(".")}${rest}`.trim();
}

export const listTerms = (constraint: string): string[] =>
  constraint.split(",").flatMap((term) => spellTerm(term.trim()) || []);

export function joinTerms(terms: string[]): string {
  const rank = (term: string): number => OPERATORS.indexOf(/^[~<>=!]*/.exec(term)?.[0] ?? "");
  // Of `~> 5.1.0` and `~> 5.1`, the narrower comes first.
  return unique(terms)
    .sort((a, b) => compareReleases(a, b) || rank(a) - rank(b) || b.length - a.length)
    .join(", ");
}
