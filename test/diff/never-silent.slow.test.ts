import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { plain } from "../../src/base/terminal";
import { diffText } from "../../src/commands/diff/text";
import { reviewChange, UNJUDGED } from "../../src/judge/review";
import { treeOf } from "../flux/manifests";
import { rendered } from "../support/config";
import { PROJECT } from "../support/run";
import { lacks } from "../support/tools";
import { runOver } from "../support/runs";

/** The last letter or digit of a value that ends a line: a YAML scalar, or an HCL string, number or boolean. */
const VALUES = {
  yaml: /(?<=^ *(?:- )?(?!apiVersion|kind)[\w./-]+: [^#\n]*)\w(?="?$)/gm,
  tf: /(?<=^ *[\w"./-]+ *= (?:\[?"[^#\n]*|\d*))\w(?="\]?$)|(?<=^ *\w+ *= \d*)\d$|(?<=^ *\w+ *= )(?:true|false)$/gm,
};

it.skipIf(lacks("kustomize")).each(["yaml", "tf"] as const)(
  "never says that nothing changes when a value in a generated .%s file does",
  async (extension) => {
    const config = readFileSync(join(PROJECT, "examples/gpu-training.yaml"), "utf8");
    const files: Record<string, string> = { ...rendered(config), "gitops.yaml": config };
    const places = Object.entries(files)
      .filter(([path]) => /^(kubernetes|terraform)\//.test(path) && path.endsWith(`.${extension}`))
      .flatMap(([path, text]) =>
        [...text.matchAll(VALUES[extension])].map(({ index, 0: old }) => ({ path, index, old })),
      );
    expect(places.length).toBeGreaterThan(100);
    // Offline, an edit must show without the help of any chart.
    const runOn = (edited: Record<string, string>) => runOver(treeOf({ ...files, ...edited }), { offline: true });
    const property = fc.asyncProperty(fc.noBias(fc.constantFrom(...places)), async ({ path, index, old }) => {
      const other = { true: "false", false: "true", 7: "8" }[old] ?? "7";
      const text = files[path]!.slice(0, index) + other + files[path]!.slice(index + old.length);
      const review = await reviewChange(runOn({}), runOn({ [path]: text }), { judged: UNJUDGED });
      expect(diffText(review, plain)).not.toContain("No changes.");
    });
    await fc.assert(property, { numRuns: 12, seed: 13, endOnFailure: true });
  },
);
