// Bundles the CLI and the API into dist/, which then runs with nothing but Node.js.
// `generate` copies that folder, but for the bytecode, into users' repositories, so the same source must give the same bytes.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

async function importSource(path) {
  const outfile = "dist/source.mjs";
  await build({ entryPoints: [path], outfile, bundle: true, packages: "external", platform: "node", format: "esm" });
  const module = await import(`${pathToFileURL(outfile)}?${path}`);
  rmSync(outfile);
  return module;
}

const assets = await importSource("src/assets.ts");
const { jsonSchemaText } = await importSource("src/config/json-schema.ts");
const wasm = assets.wasmPaths();

const bundledAssets = `
  import { fileURLToPath } from "node:url";
  const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
  export const blueprintFiles = () => (${JSON.stringify(assets.blueprintFiles())});
  export const wasmPaths = () => ({ runtime: beside("${basename(wasm.runtime)}"), grammar: beside("${basename(wasm.grammar)}") });
  export const buildFolder = () => beside(".");`;

const replacements = {
  name: "replacements",
  setup(plugin) {
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    const own = (path, contents) =>
      plugin.onLoad({ filter: /\.ts$/ }, (args) =>
        args.path === join(process.cwd(), path) ? { contents } : undefined,
      );
    own("src/assets.ts", bundledAssets);
    own("src/config/json-schema.ts", `export const jsonSchemaText = () => ${JSON.stringify(jsonSchemaText())};`);
    // Only that JSON Schema needs the descriptions, and zod copies a schema for each one.
    const schema = readFileSync("src/config/schema.ts", "utf8");
    plugin.onLoad({ filter: /src.config.schema\.ts$/ }, () => ({
      contents: schema.replace(/\.describe\(\s*"[^"\\]*",?\s*\)/g, ""),
      loader: "ts",
    }));
    own("src/version.ts", `export const VERSION = "${version}";`);
  },
};

// Every command loads these two importers, but `generate` starts no process, and the module takes 10 ms to load.
const lateChildProcess = {
  name: "late-child-process",
  setup(plugin) {
    plugin.onResolve({ filter: /^node:child_process$/ }, ({ importer }) =>
      /commander|repo.git\.ts$/.test(importer) ? { path: "child_process", namespace: "late" } : undefined,
    );
    const wrapper = (name) => `export const ${name} = (...args) => require("node:child_process").${name}(...args);`;
    plugin.onLoad({ filter: /^/, namespace: "late" }, () => ({
      contents: ["spawn", "spawnSync"].map(wrapper).join(""),
    }));
  },
};

// A script that is run from bytecode cannot use `import()`. esbuild's own way around that breaks where a library
// declares a variable named `require`.
const requiredBuiltins = {
  name: "required-builtins",
  setup(plugin) {
    plugin.onResolve({ filter: /^(node:)?[\w/]+$/ }, ({ kind, path }) =>
      kind === "dynamic-import" && isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    plugin.onLoad({ filter: /^/, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = require("${path}");`,
    }));
  },
};

const common = { bundle: true, platform: "node", target: "node20", legalComments: "none", logLevel: "warning" };

// One function, which src/launch/load.ts calls.
const { metafile } = await build({
  ...common,
  entryPoints: ["src/launch/bundle.ts"],
  outfile: "dist/bundle.cjs",
  format: "cjs",
  banner: { js: '(function(module,require,importMetaUrl){"use strict";' },
  footer: { js: "})" },
  define: { "import.meta.url": "importMetaUrl" },
  minify: true,
  metafile: true,
  preserveSymlinks: true,
  plugins: [replacements, lateChildProcess, requiredBuiltins],
});

// esbuild leaves other characters in regular expressions, and one is enough to make V8 hold the source as UTF-16.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync("dist/bundle.cjs", readFileSync("dist/bundle.cjs", "utf8").replace(/[\u0080-\uffff]/g, escaped));

// The extensions keep any package.json around the pinned copy from changing how these load. CommonJS starts faster.
await build({
  ...common,
  entryPoints: { "gitops-init": "src/launch/bin.ts", "warm-up": "src/launch/warm-up.ts" },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  format: "cjs",
  banner: { js: 'const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  define: { "import.meta.url": "importMetaUrl" },
});
await build({ ...common, entryPoints: ["src/launch/api.ts"], outfile: "dist/index.mjs", format: "esm" });

for (const path of Object.values(wasm)) copyFileSync(path, join("dist", basename(path)));

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.sort().map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`${name} ${version} (${license})`, ...texts].join("\n\n").replaceAll("\r\n", "\n");
}

const bundled = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const folders = [".", ...new Set([...bundled, "node_modules/@tree-sitter-grammars/tree-sitter-hcl"].sort())];
writeFileSync("dist/LICENSES.txt", `${folders.map(licenceOf).join(`\n\n${"-".repeat(80)}\n\n`)}\n`);

const scratch = mkdtempSync(join(tmpdir(), "gitops-init-build-"));
try {
  execFileSync(process.execPath, [resolve("dist/warm-up.cjs")], {
    cwd: scratch,
    stdio: ["ignore", "ignore", "inherit"],
  });
} finally {
  for (const path of [scratch, "dist/warm-up.cjs"]) rmSync(path, { recursive: true });
}

// One file with only what the API names, since users do not have the packages that our other types come from.
if (process.argv.includes("--types")) {
  const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", "dist/types"];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { stdio: "inherit" });
  const [{ rollup }, { dts }] = await Promise.all([import("rollup"), import("rollup-plugin-dts")]);
  const types = await rollup({
    input: "dist/types/index.d.ts",
    plugins: [dts()],
    external: /^node:/,
    treeshake: { moduleSideEffects: false },
  });
  await types.write({ file: "dist/index.d.mts" });
  rmSync("dist/types", { recursive: true });
}
