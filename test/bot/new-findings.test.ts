import { expect, it } from "vitest";
import type { Finding } from "../../src/judge/findings/findings";
import { findNewFindings } from "../../src/judge/step/findings";

const makeFinding = (message: string, more: Partial<Finding> = {}): Finding => ({
  rule: "render-failed",
  severity: "error",
  cluster: "prod",
  file: "a.yaml",
  line: 1,
  column: 1,
  message,
  fix: "",
  ...more,
});

const failed = makeFinding("helm cannot render web 1.0.0: a key is required");

it("takes another version's failure to render for the old one", () => {
  expect(findNewFindings([failed], [makeFinding("helm cannot render web v1.1.0-rc.1: no", { line: 7 })])).toEqual([]);
});

it.each([
  makeFinding("helm cannot render agent 1.0.0: a key is required"),
  makeFinding(failed.message, { cluster: "dev" }),
  makeFinding(failed.message, { file: "b.yaml" }),
])("finds the failure of another release", (other) => {
  expect(findNewFindings([failed], [other])).toEqual([other]);
});

it("finds a second release of the chart that starts to fail in the same file", () => {
  const second = makeFinding("helm cannot render web 2.0.0: no");
  expect(findNewFindings([failed], [second, failed])).toEqual([second]);
});

it("overlooks only the version in other rules' messages", () => {
  const [old, same, other] = ["1.0.0: a", "1.1.0: a", "1.1.0: b"].map((end) =>
    makeFinding(`web ${end}`, { rule: "values-unknown" }),
  );
  expect(findNewFindings([old!], [other!, same!])).toEqual([other]);
});
