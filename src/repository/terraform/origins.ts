// Which locals and variables an argument is made from, as its text tells.
import type { KeyPath } from "../../base/data";
import type { Folder } from "./folders";
import { listSubexpressions, referenceOf, type Block, type Body, type Expression } from "./syntax";

export interface Origins {
  /** Each local and variable, as `nameOrigin` gives it. */
  names: Set<string>;
  /** The last step of each reference, such as `password` in `local.db.password`. */
  keys: Set<string>;
  /** Terraform would hide the value in a plan. */
  isSensitive: boolean;
}

/** `reference` is such as `local.zones` or `var.region`. */
export const nameOrigin = (folder: string, reference: string): string => `${folder} ${reference}`;

function narrowExpression(expression: Expression, [key, ...rest]: KeyPath): Expression {
  if (expression.kind !== "object" || key === undefined) return expression;
  const entry = expression.entries.findLast((one) => one.key.kind === "literal" && one.key.value === key);
  return entry ? narrowExpression(entry.value, rest) : { kind: "literal", value: null };
}

export function listExpressions({ attributes, blocks }: Body, [name, ...rest]: KeyPath): Expression[] {
  const own = [...attributes].flatMap(([key, { value }]) =>
    (name ?? key) === key ? narrowExpression(value, rest) : [],
  );
  const nested = blocks.filter(({ type, labels }) => name === undefined || type === name || labels[0] === name);
  return [...own, ...nested.flatMap((block) => listExpressions(block, block.type === "dynamic" ? [] : rest))];
}

function isMarkedSensitive(block: Block | undefined): boolean {
  return ["sensitive", "ephemeral"].some((name) => {
    const mark = block?.attributes.get(name)?.value;
    return mark?.kind === "literal" && String(mark.value) === "true";
  });
}

/** `traceInput` gives the origins of what the module's caller passes for a variable. */
export function createOriginTracer(
  folder: Folder,
  traceInput: (variable: string) => Origins | undefined,
): (block: Block, path: KeyPath) => Origins {
  const locals = new Map(folder.blocks.flatMap(({ type, attributes }) => (type === "locals" ? [...attributes] : [])));
  return (block, path) => {
    const origins: Origins = { names: new Set(), keys: new Set(), isSensitive: isMarkedSensitive(block) };
    const pending = new Set(listExpressions(block, path));
    const follow = (expressions: (Expression | undefined)[]): void => {
      for (const expression of expressions) if (expression) pending.add(expression);
    };
    for (const outer of pending) {
      for (const expression of listSubexpressions(outer)) {
        origins.isSensitive ||= expression.kind === "call" && expression.name === "sensitive";
        const steps = referenceOf(expression) ?? [];
        const [root, name, more] = steps;
        if (root === "local" || root === "var" || root === "each") origins.keys.add(steps.at(-1) ?? "");
        if (root === "each" || root === "count") follow(listExpressions(block, [root === "each" ? "for_each" : root]));
        if (name === undefined || more !== undefined || (root !== "local" && root !== "var")) continue;
        origins.names.add(nameOrigin(folder.path, `${root}.${name}`));
        if (root === "local") {
          follow([locals.get(name)?.value]);
          continue;
        }
        const declared = folder.blocks.find(({ type, labels }) => type === "variable" && labels[0] === name);
        const input = traceInput(name);
        follow([declared?.attributes.get("default")?.value, folder.variables.get(name)]);
        origins.isSensitive ||= isMarkedSensitive(declared) || input?.isSensitive === true;
        for (const inherited of input?.names ?? []) origins.names.add(inherited);
        for (const key of input?.keys ?? []) origins.keys.add(key);
      }
    }
    return origins;
  };
}
