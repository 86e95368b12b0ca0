// What a program that was written against a build can depend on.
import ts from "typescript";
import { unique } from "../../src/base/data";

/** The commands and flags that a `--help` text lists. A flag that takes a value ends in `=`. */
export function listHelpEntries(help: string) {
  const section = /^Commands:\n((?: .*\n)*)/m.exec(help)?.[1] ?? "";
  const options = [...help.matchAll(/^ {2}(-[\w-]+(?:, -[\w-]+)?)( <)?/gm)];
  return {
    commands: [...section.matchAll(/^ {2}([a-z]\S*)/gm)].map(([, name]) => name),
    flags: options.flatMap(([, names, value]) => names.split(", ").map((name) => (value ? `${name}=` : name))),
  };
}

/** The names that a TypeScript module exports, types included. */
export function listExports(file: string) {
  const program = ts.createProgram([file], { noResolve: true, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!).map(({ name }) => name);
}

/** Every field of a JSON document with its type, such as `.files[].path: string`. */
export function listFields(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return unique([`${path}: list`, ...value.flatMap((item) => listFields(item, `${path}[]`))]);
  if (value === null) return [`${path}: null`];
  if (typeof value !== "object") return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, item]) => listFields(item, `${path}.${key}`));
}
