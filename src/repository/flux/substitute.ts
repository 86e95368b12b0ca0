import { globSource } from "./sourceignore";

export interface Variables {
  values: ReadonlyMap<string, string>;
  /** What takes the place of each secret value in text that is to be shown. */
  standIns?: ReadonlyMap<string, string>;
  /** Set on the cluster to something that we cannot read. */
  encrypted: ReadonlySet<string>;
  /** A `substituteFrom` is not in the repository, so any other variable may be set too. */
  incomplete: boolean;
}

export interface Substituted {
  text: string;
  /** Replaced with nothing, as Flux does. */
  unset: string[];
  /** The first `${` that Flux cannot parse, which fails the whole Kustomization. */
  malformed: string | undefined;
}

function trimmed(value: string, operator: string, glob: string): string {
  const pattern = new RegExp(`^${globSource(glob).replaceAll("[^/]", "[^]")}$`);
  const cuts = Array.from({ length: value.length + 1 }, (_, length) => length);
  if (operator.length === 2) cuts.reverse();
  const front = operator.startsWith("#");
  const cut =
    cuts.find((length) => pattern.test(front ? value.slice(0, length) : value.slice(value.length - length))) ?? 0;
  return front ? value.slice(cut) : value.slice(0, value.length - cut);
}

function replaced(value: string, operator: string, argument: string): string {
  const [, from = "", to = ""] = (/^((?:\\.|[^/])*)\/?(.*)$/s.exec(argument) ?? []).map((part) =>
    part.replace(/\\([/\\])/g, "$1"),
  );
  if (operator === "/#") return value.startsWith(from) ? to + value.slice(from.length) : value;
  if (operator === "/%") return value.endsWith(from) ? value.slice(0, value.length - from.length) + to : value;
  return operator === "//" ? value.replaceAll(from, () => to) : value.replace(from, () => to);
}

const isDefault = (operator: string): boolean => /^(?::[=?+-]|=)$/.test(operator);

function applied(value: string, operator: string, argument: string): string {
  // Unlike a shell, Flux reads `:+` and `:?` as defaults too.
  if (isDefault(operator)) return value || argument;
  if (operator === "^^") return value.toUpperCase();
  if (operator === ",,") return value.toLowerCase();
  if (operator === "^") return value.slice(0, 1).toUpperCase() + value.slice(1);
  if (operator === ",") return value.slice(0, 1).toLowerCase() + value.slice(1);
  if (operator.startsWith("/")) return replaced(value, operator, argument);
  if (/^[#%]/.test(operator)) return trimmed(value, operator, argument);
  if (operator !== ":") return value;
  const [start = 0, length] = argument.split(":").map(Number);
  return value.slice(start).slice(0, length);
}

const OPENING = /\$\{(#?)([\p{L}\p{N}_]+)(:[=?+-]|[=:]|\^\^?|,,?|\/[/#%]?|##?|%%?|(?=\}))/uy;
const DEEPEST = 32;

/** Flux's `postBuild` substitution. A variable that only the cluster knows stays as it is written. */
export function substitute(text: string, variables: Variables): Substituted {
  const unset = new Set<string>();
  let malformed: string | undefined;

  /** Reads the `${…}` at `start`. Returns its value and its end. */
  function expression(start: number, depth: number): [string, number] | undefined {
    OPENING.lastIndex = start;
    const [opening, length, name = "", operator = ""] = OPENING.exec(text) ?? [];
    if (!opening || depth > DEEPEST) return undefined;
    let argument = "";
    let end = start + opening.length;
    while (text[end] !== "}") {
      const part: [string, number] | undefined = text.startsWith("${", end)
        ? expression(end, depth + 1)
        : [text.charAt(end), end + 1];
      if (!part || end >= text.length) return undefined;
      argument += part[0];
      end = part[1];
    }
    end++;
    const value = variables.values.get(name);
    const lacking = value === undefined && !isDefault(operator);
    if (variables.encrypted.has(name) || (lacking && variables.incomplete)) return [text.slice(start, end), end];
    if (lacking) unset.add(name);
    return [length ? String((value ?? "").length) : applied(value ?? "", operator, argument), end];
  }

  let output = "";
  let done = 0;
  for (const { 0: token, index } of text.matchAll(/\$[${]/g)) {
    if (index < done) continue;
    const result: [string, number] | undefined = token === "$$" ? ["$", index + 2] : expression(index, 0);
    if (!result) {
      malformed = /^[^\n}]{0,40}\}?/.exec(text.slice(index))?.[0];
      break;
    }
    output += text.slice(done, index) + result[0];
    done = result[1];
  }
  return { text: output + text.slice(done), unset: [...unset], malformed };
}
