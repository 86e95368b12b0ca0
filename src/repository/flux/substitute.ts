import { applyOperator, isDefault } from "./operators";

export interface Variables {
  values: ReadonlyMap<string, string>;
  /** What takes the place of each secret value in text that is to be shown. */
  standIns?: ReadonlyMap<string, string>;
  /** Set on the cluster to something that we cannot read. */
  encrypted: ReadonlySet<string>;
  /** Some come from outside the repository, so any other variable may be set too. */
  incomplete: boolean;
  /** Why such a variable may just as well be unset. */
  doubt?: string;
  /** Flux may have no variables at all here, and then reads no `${…}`. */
  mayBeOff?: boolean;
  /** Those that an earlier Kustomization replaces on the cluster, and that we had to leave as they are written. */
  inherited?: ReadonlySet<string>;
}

export interface Substituted {
  text: string;
  /** Replaced with nothing. */
  unset: string[];
  /** Left as they are written, since only the cluster knows them. */
  unknown: string[];
  /** The first `${` that Flux cannot parse, which fails the whole Kustomization. */
  malformed: string | undefined;
}

/** The names of the variables that a text refers to. */
export const listVariables = (text: string): string[] =>
  [...text.matchAll(/\$\{#?([A-Za-z_]\w*)/g)].map(([, name = ""]) => name);

const OPENING = /\$\{(?:#([\p{L}\p{Nd}_]+)|([\p{L}\p{Nd}_]+)(:[=?+-]|[=:]|[,^]{1,2}|\/[/#%]?|##?|%%?)?)/uy;
const UP_TO_BRACE = /(?:(?!\$\{)[^}])+/y;
const UP_TO_COLON = /(?:(?!\$\{)[^:}])+/y;
// Only the operands of a replacement know escapes, and its pattern may run past a brace.
const PATTERN = /(?:\$\$|\\[/\\]|(?!\$\{)[^/])+/y;
const REPLACEMENT = /(?:\$\$|\\[/\\]|(?!\$\{)[^}])+/y;
const COLONS = /:+/y;
const SLASHES = /\/+/y;
const DEEPEST = 32;

/** Flux's `postBuild` substitution. A variable that only the cluster knows stays as it is written. */
export function substitute(text: string, variables: Variables): Substituted {
  const [unset, unknown] = [new Set<string>(), new Set<string>()];
  let position = 0;

  function take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = position;
    const match = pattern.exec(text) ?? undefined;
    position += match?.[0].length ?? 0;
    return match;
  }

  /** An operand is either text or one expression, and never empty. */
  function readOperand(pattern: RegExp, depth: number): string | undefined {
    if (text.startsWith("${", position)) return readExpression(depth + 1);
    const written = take(pattern)?.[0];
    const hasEscapes = pattern === PATTERN || pattern === REPLACEMENT;
    return hasEscapes ? written?.replace(/\$(\$)|\\([/\\])/g, "$1$2") : written;
  }

  function readOperands(operator: string, depth: number): (string | undefined)[] {
    const isClosed = (): boolean => text[position] === "}";
    const operands: (string | undefined)[] = [];
    if (isDefault(operator)) {
      while (!isClosed() && (operands.length === 0 || operands.at(-1) !== undefined))
        operands.push(readOperand(UP_TO_BRACE, depth));
    } else if (operator === ":") {
      operands.push(readOperand(UP_TO_COLON, depth));
      if (take(COLONS)) operands.push(readOperand(UP_TO_BRACE, depth));
    } else if (operator.startsWith("/")) {
      operands.push(readOperand(PATTERN, depth));
      if (!take(SLASHES)) return [undefined];
      if (!isClosed()) operands.push(readOperand(REPLACEMENT, depth));
    } else if (/^[#%]/.test(operator)) operands.push(readOperand(UP_TO_BRACE, depth));
    return operands;
  }

  function readExpression(depth: number): string | undefined {
    const start = position;
    const opening = depth > DEEPEST ? undefined : take(OPENING);
    if (!opening) return undefined;
    const [, measured, name = measured ?? "", operator = measured ? "length" : ""] = opening;
    const operands = readOperands(operator, depth);
    if (!operands.every((operand) => operand !== undefined) || text[position++] !== "}") return undefined;
    const written = text.slice(start, position);
    const value = variables.values.get(name);
    const isLacking = value === undefined && !isDefault(operator);
    if (variables.encrypted.has(name) || (isLacking && variables.incomplete)) {
      unknown.add(name);
      return written;
    }
    if (isLacking && variables.inherited?.has(name)) return written;
    if (isLacking) unset.add(name);
    // An operator would cut up the name of an inherited variable, in place of its value.
    const holdsUnknown =
      variables.inherited?.size && listVariables(value ?? "").some((one) => variables.inherited?.has(one));
    if (holdsUnknown && operator && !isDefault(operator)) return written;
    return applyOperator(value ?? "", operator, operands);
  }

  let output = "";
  let malformed: string | undefined;
  for (const { 0: token, index } of text.matchAll(/\$[${]/g)) {
    if (index < position) continue;
    output += text.slice(position, index);
    position = token === "$$" ? index + 2 : index;
    const value = token === "$$" ? "$" : readExpression(0);
    if (value === undefined) {
      malformed = /^[^\n}]{0,40}\}?/.exec(text.slice(index))?.[0];
      position = index;
      break;
    }
    output += value;
  }
  return { text: output + text.slice(position), unset: [...unset], unknown: [...unknown], malformed };
}
