// Bundles the CLI and the API into dist/, which then runs with nothing but Node.js.
// `generate` copies the CLI's part of that folder into users' repositories, so the same source must give the same bytes.
import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

const common = {
  bundle: true,
  platform: "node",
  target: "node20",
  minify: true,
  legalComments: "none",
  logLevel: "warning",
  preserveSymlinks: true,
};

// The extensions keep any package.json around the files from changing how they load. Each bundle holds both kinds of
// module, and its banner supplies what the other kind expects.
const { metafile } = await build({
  ...common,
  entryPoints: ["src/cli/bin.ts"],
  outfile: "dist/gitops-init.cjs",
  format: "cjs",
  banner: { js: '"use strict"; const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  define: { "import.meta.url": "importMetaUrl", BUILD_FOLDER: "__dirname" },
  metafile: true,
});
await build({
  ...common,
  entryPoints: ["src/index.ts"],
  outfile: "dist/index.mjs",
  format: "esm",
  banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
  define: { __filename: "import.meta.filename", BUILD_FOLDER: "import.meta.dirname" },
});

const GRAMMAR = "node_modules/@tree-sitter-grammars/tree-sitter-hcl";
for (const path of ["node_modules/web-tree-sitter/web-tree-sitter.wasm", `${GRAMMAR}/tree-sitter-hcl.wasm`]) {
  copyFileSync(path, join("dist", basename(path)));
}

const blueprints = readdirSync("blueprints", { recursive: true })
  .map((path) => path.replaceAll(sep, "/"))
  .filter((path) => statSync(join("blueprints", path)).isFile())
  .sort()
  .map((path) => [path, readFileSync(join("blueprints", path), "utf8").replaceAll("\r\n", "\n")]);
writeFileSync("dist/blueprints.json", `${JSON.stringify(Object.fromEntries(blueprints), null, 2)}\n`);

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.sort().map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`${name} ${version} (${license})`, ...texts].join("\n\n").replaceAll("\r\n", "\n");
}

const bundled = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const folders = [".", ...new Set([...bundled, GRAMMAR].sort())];
writeFileSync("dist/LICENSES.txt", `${folders.map(licenceOf).join(`\n\n${"-".repeat(80)}\n\n`)}\n`);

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
