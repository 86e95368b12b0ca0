// Loads the bundle with the bytecode that the build saved beside it. Compiling the code anew would take longer than
// all the rest of `generate`. Without that file, or on another version of Node.js, it is just slower.
import { createRequire } from "node:module";
import type * as Fs from "node:fs";
import type * as Url from "node:url";
import type * as Vm from "node:vm";
import type * as Exports from "./bundle";

// An `import` of a built-in module would also load everything that the module loads only on demand.
const load = createRequire(import.meta.url);
const fs = load("node:fs") as typeof Fs;
const { Script } = load("node:vm") as typeof Vm;
const { fileURLToPath } = load("node:url") as typeof Url;

const BUNDLE = fileURLToPath(new URL("bundle.cjs", import.meta.url));
const BYTECODE = fileURLToPath(new URL("bundle.bytecode", import.meta.url));

type Wrapper = (module: { exports: unknown }, require: NodeJS.Require, url: string) => void;

/** The file starts with the source that it was compiled from, because V8 itself compares only the length. */
function bytecodeOf(source: Buffer): Buffer | undefined {
  const saved = fs.existsSync(BYTECODE) ? fs.readFileSync(BYTECODE) : undefined;
  return saved?.subarray(0, source.length).equals(source) ? saved.subarray(source.length) : undefined;
}

const source = fs.readFileSync(BUNDLE);
const script = new Script(source.toString("latin1"), { filename: BUNDLE, cachedData: bytecodeOf(source) });
const loaded = { exports: {} };
(script.runInThisContext() as Wrapper)(loaded, load, import.meta.url);

export const bundle = loaded.exports as typeof Exports;

/** Saves the bytecode of every function that has run so far. */
export function saveBytecode(): void {
  fs.writeFileSync(BYTECODE, Buffer.concat([source, script.createCachedData()]));
}
