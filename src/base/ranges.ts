// Ranges that stand where a version could: what they admit, and how they are widened.
import { inHelmRange, isRange, parseVersion, type Version } from "./versions";

/** Flux reads ranges as Helm does. Terraform has its own `~>`, and takes `1.2` for 1.2.0. */
export type RangeDialect = "helm" | "terraform";

const TERM = /(~>|[~^]|[<>!]=|=[<>]|[<>=]|(?<=\s)-(?=\s))?(\s*v?)(\d+(?:\.(?:\d+|[xX*])){0,2})(-[\w.-]+)?/g;

const padVersion = (parts: (string | number)[]): string => [...parts, 0, 0].slice(0, 3).join(".");

function spellForHelm(range: string, dialect: RangeDialect): string {
  if (dialect === "helm") return range;
  return range.replace(TERM, (_term, operator: string = "=", _gap, numbers: string, prerelease: string = "") => {
    const parts = numbers.split(".").map(Number);
    const version = padVersion(parts) + prerelease;
    if (operator !== "~>") return ` ${operator}${version}`;
    const [major = 0, minor = 0] = parts;
    return ` >=${version} <${padVersion(parts.length > 2 ? [major, minor + 1] : [major + 1])}`;
  });
}

export function admitsVersion(range: string, dialect: RangeDialect, { order }: Version): boolean {
  return inHelmRange(order.version, spellForHelm(range, dialect));
}

/** The version that a range starts from, if it is a valid range that some later version lies outside. */
export function readBoundedRange(range: string, dialect: RangeDialect): Version | undefined {
  const spelt = spellForHelm(range, dialect);
  if (!isRange(spelt) || inHelmRange("99999.0.0", spelt)) return undefined;
  const floor = [...range.matchAll(TERM)].find(([, operator = ""]) => !/[<!-]/.test(operator));
  return parseVersion(padVersion((floor?.[3] ?? "0").replace(/[xX*]/g, "0").split(".")));
}

/** `<1.5` ends at a minor and `<2.0.0` at a major, and so does the new bound. */
function raiseBound(parts: string[], target: number[]): number[] {
  const level = Math.max(
    parts.findLastIndex((part) => Number(part) > 0),
    0,
  );
  return parts.map((_part, index) => (index > level ? 0 : (target[index] ?? 0) + Number(index === level)));
}

/** The range in the same form, with the bounds that shut `to` out moved past it. Undefined when that cannot be done. */
export function widenRange(range: string, dialect: RangeDialect, to: Version): string | undefined {
  const target = [to.order.major, to.order.minor, to.order.patch];
  const start = range.lastIndexOf("|") + 1;
  const last = range.slice(start);
  const moved = last.replace(
    TERM,
    (term, operator: string = "", gap: string, numbers: string, prerelease: string = "", offset: number) => {
      const isLowerBound = /^(>=?|=>|!=)$/.test(operator) || /^\s+-\s/.test(last.slice(offset + term.length));
      if (isLowerBound || admitsVersion(term.replace(/^-/, "<="), dialect, to)) return term;
      const parts = numbers.split(".");
      const raised =
        operator === "<"
          ? raiseBound(parts, target)
          : parts.map((part, index) => (/\d/.test(part) ? target[index] : part));
      // `-0` lets prereleases in or keeps them out, and any other ending belongs to the old version.
      return operator + gap + raised.join(".") + (prerelease === "-0" ? prerelease : "");
    },
  );
  const widened = range.slice(0, start) + moved;
  return admitsVersion(widened, dialect, to) ? widened : undefined;
}
