// Bundles the CLI and the API into dist/, which then runs with nothing but Node.js.
// `generate` copies that folder into users' repositories, so the same source must give the same bytes.
import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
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
    own("src/version.ts", `export const VERSION = "${version}";`);
  },
};

const { metafile } = await build({
  entryPoints: { "gitops-init": "src/cli/bin.ts", index: "src/index.ts" },
  outdir: "dist",
  // .mjs, so that no package.json around the pinned copy changes how it loads.
  outExtension: { ".js": ".mjs" },
  bundle: true,
  splitting: true,
  minify: true,
  metafile: true,
  preserveSymlinks: true,
  platform: "node",
  format: "esm",
  target: "node20",
  legalComments: "none",
  banner: { js: 'import{createRequire as __cr}from"node:module";const require=__cr(import.meta.url);' },
  plugins: [replacements],
  logLevel: "warning",
});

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

if (process.argv.includes("--types")) {
  const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", "dist/types"];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { stdio: "inherit" });
}
