import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { RULES } from "../../src/judge/findings/catalog";
import { PROJECT } from "../support/run";

it("docs/check.md lists every rule as the catalog has it", () => {
  const rows = readFileSync(join(PROJECT, "docs/check.md"), "utf8")
    .split("\n")
    .map((line) => line.split("|").map((cell) => cell.trim()))
    .filter(([, rule, severity]) => rule?.startsWith("`") && (severity === "error" || severity === "warning"))
    .map((cells) => cells.slice(1, -1));
  expect(rows).toEqual(
    Object.entries(RULES).map(([id, { severity, charts, finds }]) => [
      `\`${id}\``,
      severity,
      charts ? "no" : "yes",
      finds,
    ]),
  );
});
