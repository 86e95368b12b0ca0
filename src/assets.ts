// Files that the program reads at run time. The build replaces this module with one that holds the same
// data (see scripts/build.mjs), so that the bundle needs nothing outside its own folder.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** The text of every file under `blueprints/`, by its path there. */
export function blueprintFiles(): Record<string, string> {
  const top = fileURLToPath(new URL("../blueprints", import.meta.url));
  const paths = readdirSync(top, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(top, join(entry.parentPath, entry.name)).replaceAll(sep, "/"));
  return Object.fromEntries(
    paths.sort().map((path) => [path, readFileSync(join(top, path), "utf8").replaceAll("\r\n", "\n")]),
  );
}

/** The WebAssembly of the HCL parser. */
export function wasmPaths(): { runtime: string; grammar: string } {
  const { resolve } = createRequire(import.meta.url);
  const grammar = resolve("@tree-sitter-grammars/tree-sitter-hcl/package.json");
  return {
    runtime: resolve("web-tree-sitter/web-tree-sitter.wasm"),
    grammar: join(grammar, "../tree-sitter-hcl.wasm"),
  };
}

/** The folder that holds the self-contained build. */
export function buildFolder(): string {
  return fileURLToPath(new URL("../dist", import.meta.url));
}
