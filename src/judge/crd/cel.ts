import { isIP } from "node:net";
import { Environment } from "@marcbachmann/cel-js";
import { messageOf } from "../../base/located";
import { dig, isRecord, mapAt, textAt } from "../../base/data";
import { goPattern } from "./pattern";

type Numbers = (bigint | number)[];

/** CEL with the commonest of the functions that Kubernetes adds. A rule that calls another one cannot run. */
const kubernetes = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerVariable("self", "dyn")
  .registerFunction("string.goMatches(string): bool", (text: string, pattern: string) => goPattern(pattern).test(text))
  .registerFunction(
    "string.find(string): string",
    (text: string, pattern: string) => goPattern(pattern).exec(text)?.[0] ?? "",
  )
  .registerFunction("string.findAll(string): list<string>", (text: string, pattern: string) => [
    ...(text.match(goPattern(pattern, "g")) ?? []),
  ])
  .registerFunction("string.replace(string, string): string", (text: string, from: string, to: string) =>
    text.replaceAll(from, () => to),
  )
  .registerFunction("isIP(string): bool", (text: string) => isIP(text) !== 0 && !/%|^::ffff:/i.test(text))
  .registerFunction("list.sum(): dyn", (list: Numbers) =>
    list.every((n) => typeof n === "bigint")
      ? list.reduce((a, b) => a + b, 0n)
      : list.reduce<number>((a, b) => a + Number(b), 0),
  );

const RESERVED = new Set(
  "true false null in as break const continue else for function if import let loop package namespace return var void while".split(
    " ",
  ),
);
const ESCAPES: Record<string, string> = { __: "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__" };

const escaped = (name: string): string =>
  RESERVED.has(name) ? `__${name}__` : name.replace(/__|[./-]/g, (sign) => ESCAPES[sign] ?? sign);

/** A value with the types and field names that the API server gives it in a rule. */
function typed(value: unknown, schema: unknown): unknown {
  if (typeof value === "number")
    return textAt(schema, "type") !== "number" && Number.isInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map((item) => typed(item, dig(schema, "items")));
  if (isRecord(value)) {
    const fields = mapAt(schema, "properties");
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) => {
        if (!Object.hasOwn(fields, key)) return [[key, typed(item, dig(schema, "additionalProperties"))]];
        if (item === null) return [];
        const field = typed(item, fields[key]);
        return [[escaped(key), field], ...(RESERVED.has(key) ? [[key, field]] : [])];
      }) as [string, unknown][],
    );
  }
  const format = typeof value === "string" ? textAt(schema, "format") : undefined;
  if (format === "date" || format === "date-time") return new Date(value as string);
  if (format === "byte") return Buffer.from(value as string, "base64");
  return format === "duration" ? kubernetes.evaluate("duration(self)", { self: value }) : value;
}

const programs = new Map<string, (context: { self: unknown }) => unknown>();

/** The library's own `matches` reads a pattern as JavaScript would. Text in quotes is left alone. */
const withGoPatterns = (rule: string): string =>
  rule.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.matches\(/g, (part) =>
    part === ".matches(" ? ".goMatches(" : part,
  );

export type CelResult = { holds: boolean } | { notRun: string };

/** Runs one `x-kubernetes-validations` rule. Most errors may be the library's, and so are no verdict. */
export function runRule(rule: string, value: unknown, schema: unknown): CelResult {
  if (/\boldSelf\b/.test(rule)) return { notRun: "only the cluster has oldSelf" };
  try {
    const program = programs.get(rule) ?? kubernetes.parse(withGoPatterns(rule));
    programs.set(rule, program);
    const holds: unknown = program({ self: typed(value, schema) });
    return typeof holds === "boolean" ? { holds } : { notRun: "it gave neither true nor false" };
  } catch (error) {
    const [reason = ""] = messageOf(error).split("\n");
    // The API server refuses an object on which a rule fails, and these failures are the object's.
    return /^(No such key|(int|double)\(\) type error: cannot convert)/.test(reason)
      ? { holds: false }
      : { notRun: reason };
  }
}
