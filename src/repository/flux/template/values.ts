// Go's values, as far as a template can tell them apart.
import { Document, stringify, visit } from "yaml";
import { isRecord } from "../../../base/data";
import { TemplateFault } from "./parse";

/** A `number` is Go's float64, as every number in JSON is, and a `bigint` is its int. */
export type Value = null | boolean | number | bigint | string | Value[] | ValueMap;
export interface ValueMap {
  [key: string]: Value;
}

export const isValueMap = (value: Value | undefined): value is ValueMap => isRecord(value);

/** What a template makes of a variable's name is not what it makes of the value. */
export function requireKnown(value: Value): void {
  if (typeof value === "string" && value.includes("${"))
    throw new TemplateFault("its template depends on a variable that only the cluster knows; give it with --var");
}

export function isTrue(value: Value): boolean {
  requireKnown(value);
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

/** As `%v` prints it, which gives a million as `1e+06`. */
export function printValue(value: Value): string {
  if (typeof value === "object") throw new TemplateFault("its template prints a map, a list or null without `toYaml`");
  if (typeof value !== "number") return String(value);
  const [digits, exponent] = value.toExponential().split("e");
  const power = Number(exponent);
  if (power >= -4 && power < 6) return String(value);
  return `${digits}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

/** Templates count on this layout, as in `toYaml | nindent 4`, and on the kind of quotes around an action. */
export function writeGoYaml(value: Value): string {
  const document = new Document(value, { version: "1.1", sortMapEntries: true, aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      const isWord = typeof node.value === "string" && /^[\w.+~-]*$/.test(node.value);
      if (isWord && /^['"]/.test(stringify(node.value, { version: "1.1" }))) node.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ indentSeq: false, lineWidth: 0, singleQuote: true, blockQuote: "literal" });
}
