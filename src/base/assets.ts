// The files that lie beside the program. The build puts them there, so that its folder needs nothing outside itself.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { lazy } from "./once";

/** The build and the test runner define this. */
declare const BUILD_FOLDER: string;

export const buildFolder = (): string => BUILD_FOLDER;

/** The text of every file under `blueprints/`, by its path there. */
export const blueprintFiles = lazy(
  () => JSON.parse(readFileSync(join(BUILD_FOLDER, "blueprints.json"), "utf8")) as Record<string, string>,
);

/** The WebAssembly of the HCL parser. */
export function wasmPaths(): { runtime: string; grammar: string } {
  return { runtime: join(BUILD_FOLDER, "web-tree-sitter.wasm"), grammar: join(BUILD_FOLDER, "tree-sitter-hcl.wasm") };
}
