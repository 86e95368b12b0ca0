// Follows an argument back to the quoted string that it is, so that it can be edited there.
import type { KeyPath } from "../../base/data";
import type { Folder } from "./folders";
import { referenceOf, type Block, type Expression, type QuotedText } from "./syntax";

const MOST_HOPS = 16;

/** What the module's caller passes for a variable. */
interface PassedValues {
  get(...path: KeyPath): unknown;
  quoted(...path: KeyPath): QuotedText | undefined;
}

/** `eachKey` is the instance's key in the block's `for_each`. The result may be a string that something overrides. */
export function createQuoteTracer(
  folder: Folder,
  caller: PassedValues | undefined,
): (block: Block, path: KeyPath, eachKey: string | undefined) => QuotedText | undefined {
  const locals = new Map(folder.blocks.flatMap(({ type, attributes }) => (type === "locals" ? [...attributes] : [])));
  const findDefault = (name: string): Expression | undefined =>
    folder.blocks.find(({ type, labels }) => type === "variable" && labels[0] === name)?.attributes.get("default")
      ?.value;

  return (block, [argument, ...inner], eachKey) => {
    function trace(expression: Expression | undefined, path: KeyPath, hops: number): QuotedText | undefined {
      const [key, ...rest] = path;
      if (!expression || hops === 0) return undefined;
      if (expression.kind === "literal") return key === undefined ? expression.quoted : undefined;
      if (expression.kind === "tuple") return trace(expression.items[Number(key)], rest, hops);
      if (expression.kind === "object") {
        const entry = expression.entries.findLast((one) => one.key.kind === "literal" && one.key.value === key);
        return trace(entry?.value, rest, hops);
      }
      if (expression.kind === "call" && expression.name === "merge")
        return expression.args.map((arg) => trace(arg, path, hops >> 1)).findLast(Boolean);
      const [root, name = "", ...inside] = referenceOf(expression) ?? [];
      const below = [...inside, ...path];
      if (root === "local") return trace(locals.get(name)?.value, below, hops - 1);
      if (root === "each" && name === "value" && eachKey !== undefined)
        return trace(block.attributes.get("for_each")?.value, [eachKey, ...below], hops - 1);
      if (root !== "var") return undefined;
      if (caller?.get(name) !== undefined) return caller.quoted(name, ...below);
      return trace((caller ? undefined : folder.variables.get(name)) ?? findDefault(name), below, hops - 1);
    }
    return trace(block.attributes.get(String(argument))?.value, inner, MOST_HOPS);
  };
}
