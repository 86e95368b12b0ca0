// What the merge needs to know about HCL.
import { loadHclParser } from "../../terraform/parse";
import type { Body, Expression } from "../../terraform/syntax";
import { isRecord } from "../../text/data";

function expressionData(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(expressionData);
  if (!isRecord(node)) return node;
  const expression = node as Expression;
  if (expression.kind === "literal") return expression.value;
  if (expression.kind !== "object") {
    return Object.fromEntries(Object.entries(node).map(([field, part]) => [field, expressionData(part)]));
  }
  return keyed(expression.entries.map(({ key, value }) => [JSON.stringify(expressionData(key)), expressionData(value)]));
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

const ASSIGNMENT = /^(\s*(?:[\w-]+|"[^"]*")) *= *(\S.*)$/;

/** `terraform fmt` moves the `=` of a line's neighbours, which is no edit of them. */
export const withoutAlignment = (line: string): string => line.replace(ASSIGNMENT, "$1 = $2");

function isAligned(line: string): boolean {
  const code = ASSIGNMENT.exec(line)?.[2]?.replace(/"(\\.|[^"\\])*"|#.*/g, "");
  return code !== undefined && code.split(/[[{(]/).length === code.split(/[\]})]/).length;
}

/** Lines up each run of assignments as `terraform fmt` does, unless one of the `sides` has that very run. */
export function realigned(lines: string[], sides: string[]): string[] {
  const runs: string[][] = [];
  for (const [at, line] of lines.entries()) {
    if (isAligned(line) && isAligned(lines[at - 1] ?? "")) runs.at(-1)?.push(line);
    else runs.push([line]);
  }
  return runs.flatMap((run) => {
    const text = `\n${run.join("\n")}\n`;
    if (!isAligned(run[0] ?? "") || sides.some((side) => side.includes(text))) return run;
    const parts = run.map((line) => ASSIGNMENT.exec(line) ?? []);
    const width = Math.max(...parts.map(([, name = ""]) => name.length));
    return parts.map(([, name = "", value]) => `${name.padEnd(width)} = ${value}`);
  });
}
