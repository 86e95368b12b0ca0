// What the merge needs to know about HCL.
import { loadHclParser } from "../../../repository/terraform/parse";
import type { Body, Expression } from "../../../repository/terraform/syntax";
import { isRecord } from "../../../base/data";

function expressionData(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(expressionData);
  if (!isRecord(node)) return node;
  const expression = node as Expression;
  if (expression.kind === "literal") return expression.value;
  if (expression.kind !== "object") {
    return Object.fromEntries(Object.entries(node).map(([field, part]) => [field, expressionData(part)]));
  }
  return keyed(
    expression.entries.map(({ key, value }) => [JSON.stringify(expressionData(key)), expressionData(value)]),
  );
}

/** Terraform lets the last of two equal keys win in silence, so a repeat gets a key of its own and shows. */
function keyed(entries: [string, unknown][]): Record<string, unknown> {
  const map = new Map<string, unknown>();
  for (const [key, value] of entries) {
    let free = key;
    while (map.has(free)) free += "+";
    map.set(free, value);
  }
  return Object.fromEntries(map);
}

function bodyData({ attributes, blocks }: Body): unknown {
  return keyed([
    ...[...attributes].map(([name, { value }]): [string, unknown] => [name, expressionData(value)]),
    ...blocks.map((block): [string, unknown] => [JSON.stringify([block.type, block.labels]), bodyData(block)]),
  ]);
}

/** Gives a file's content as plain data without positions, or undefined when it is not valid. */
export async function loadHclReader(path: string): Promise<(text: string) => unknown> {
  const parse = await loadHclParser();
  return (text) => {
    const file = parse(path, text);
    return file.problem ? undefined : bodyData(file);
  };
}
