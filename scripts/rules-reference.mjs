// Prints docs/rules.md from the catalogue of rules.
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const entry = fileURLToPath(new URL("../src/judge/findings/catalog.ts", import.meta.url));
const [bundle] = buildSync({ entryPoints: [entry], bundle: true, format: "esm", write: false }).outputFiles;
const { RULE_SECTIONS } = await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);

console.log(`# Rules

<!-- Generated from src/judge/findings by \`npm run regenerate\`. -->

These are the rules of [\`check\`](check.md), and the risks of [\`diff\`](diff.md#risks). An error becomes a warning where the
repository leaves room for doubt. For example, a missing dependency may come from another repository. \`check.ignore\` in
\`gitops.yaml\` turns a rule off.`);

for (const [title, rules] of Object.entries(RULE_SECTIONS)) {
  console.log(`\n## ${title}\n\n| Rule | Severity | Offline | Finds |\n|---|---|---|---|`);
  for (const [id, { severity, charts, finds }] of Object.entries(rules)) {
    console.log(`| \`${id}\` | ${severity} | ${charts ? "no" : "yes"} | ${finds} |`);
  }
}
