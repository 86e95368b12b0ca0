import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fitSections, type ReportSection } from "../../src/base/markdown-fit";
import { render, tagsOf } from "../support/markdown";

const fenced = (length: number) => `\`\`\`diff\n${"+".repeat(length)}\n\`\`\``;
const section = (title: string, blocks: string[], more: Partial<ReportSection> = {}) => ({
  title,
  blocks,
  rest: "More.",
  ...more,
});

const sections = fc.array(
  fc
    .record({
      sizes: fc.array(fc.nat(900), { maxLength: 12 }),
      folded: fc.boolean(),
      rows: fc.boolean(),
    })
    .map(({ sizes, ...more }) =>
      section("Title", sizes.map(more.rows ? (size) => `- ${"😀".repeat(size)}` : fenced), more),
    ),
  { maxLength: 25, size: "max" },
);
const limits = fc.integer({ min: 100, max: 20_000 });

describe("fit", () => {
  it("never passes the limit", () => {
    fc.assert(
      fc.property(sections, limits, (all, limit) => fitSections(all, limit).length <= limit),
      { numRuns: 1000 },
    );
  });

  it("leaves no fold or fence open", () => {
    fc.assert(
      fc.property(sections, limits, (all, limit) => {
        const page = render(`${fitSections(all, limit)}\n\nafter`);
        expect(page).toMatch(/<p>after<\/p>$/);
        expect(tagsOf(page).filter((tag) => tag === "details").length).toBe(page.split("</details>").length - 1);
      }),
      { numRuns: 40 },
    );
  });

  it("shows each block or counts it as cut, and cuts nothing that fits", () => {
    fc.assert(
      fc.property(sections, limits, (all, limit) => {
        const [whole, fitted] = [fitSections(all, Infinity), fitSections(all, limit)];
        if (whole.length <= limit) return void expect(fitted).toBe(whole);
        const shown = fitted.match(/^(- |```diff)/gm)?.length ?? 0;
        const cut = [...fitted.matchAll(/(\d+) items? cut/g)].reduce((sum, [, n]) => sum + Number(n), 0);
        const titles = fitted.split("Title").length - 1;
        expect(shown + cut).toBe(all.slice(0, titles).flatMap(({ blocks }) => blocks).length);
        expect(fitted.endsWith("Further sections were cut to fit.")).toBe(titles < all.length);
      }),
      { numRuns: 300 },
    );
  });

  const many = (word: string, times: number) => Array.from({ length: times }, () => `${word} ${"x".repeat(90)}`);
  const kept = (body: string, word: string) => body.split(`${word} x`).length - 1;

  it("cuts later sections first", () => {
    const body = fitSections([section("A", many("risk", 40)), section("B", many("note", 40))], 6000);
    expect(kept(body, "risk")).toBe(40);
    expect(kept(body, "note")).toBeLessThan(25);
  });

  it("does not let one long list push out a short one after it", () => {
    expect(kept(fitSections([section("A", many("finding", 999)), section("B", many("step", 3))], 6000), "step")).toBe(
      3,
    );
  });
});
