import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { diffMarkdown } from "../../src/commands/diff/markdown";
import type { ChangeReview } from "../../src/judge/review";
import type { ObjectChange } from "../../src/repository/change/model";
import { diffText } from "../../src/commands/diff/text";
import { painterFor, plain } from "../../src/base/terminal";
import { outsideCode, render, tagsOf } from "../support/markdown";

function diffWith(text: string, more: ObjectChange[] = []): ChangeReview {
  const objects = [
    { id: text, kind: "ConfigMap", before: { data: { a: "old" } }, after: { data: { a: text } } },
    ...more,
  ];
  const defaults = [{ key: text, before: undefined, after: text, overridden: true }];
  const crds = [{ id: text, kind: "CustomResourceDefinition", before: {}, after: {}, summary: [text], breaking: true }];
  return {
    releases: [
      { cluster: text, namespace: text, name: text, chart: text, from: text, to: "2.0.0", objects, crds, defaults },
    ],
    clusters: [{ cluster: text, objects }],
    skipped: [{ name: text, reason: text, code: "not-reached" }],
    terraform: [{ cluster: text, file: text, line: 1, address: text, from: text, to: text, effect: "unknown" }],
    images: [{ cluster: text, object: text, from: text, to: "b" }],
    risks: [],
    complete: false,
    failed: false,
  };
}

describe("the Markdown report", () => {
  it("has the same structure whatever text it holds, and mentions no one", () => {
    const pieces = fc.constantFrom(
      "```",
      "`",
      "~~~",
      "\n",
      "\r",
      "</details>",
      "</code>",
      "<img src=x>",
      "@octocat",
      "#12",
      "[a](b)",
      "*",
      "_",
      "\\",
      "|",
      " ",
      "https://example.com",
      "www.example.com",
    );
    const expected = tagsOf(render(diffMarkdown(diffWith("plain"))));
    const property = fc.property(fc.string({ unit: pieces, minLength: 1, maxLength: 8 }), (text) => {
      const html = render(diffMarkdown(diffWith(text)));
      expect(tagsOf(html)).toEqual(expected);
      expect(outsideCode(html)).not.toMatch(/@octocat|#12/);
    });
    fc.assert(property, { numRuns: 60 });
  });

  it("drops a long block, and keeps the short ones and the counts, to fit a limit", () => {
    const long = { id: "ConfigMap/long", kind: "ConfigMap", before: undefined, after: { data: "line\n".repeat(2000) } };
    const markdown = diffMarkdown(diffWith("short", [long]), 3000);
    expect(markdown.length).toBeLessThanOrEqual(3000);
    for (const part of ["Objects: 1 added, 1 changed", "+   a: short", "1 item cut to fit", "left out to fit"])
      expect(markdown).toContain(part);
    expect(diffMarkdown(diffWith("short", [long]), 400).length).toBeLessThanOrEqual(400);
  });
});

describe("the text report", () => {
  it("says where in an object each change is, in colour on a terminal", () => {
    const text = diffText(diffWith("new"), painterFor({ isTTY: true }, {}));
    for (const part of ["@@ data @@", "\u001b[31m-   a: old", "\u001b[32m+   a: new"]) expect(text).toContain(part);
  });

  it("passes on no control character", () => {
    expect(diffText(diffWith("a\u001b[2J\rb"), plain)).not.toMatch(/[^\P{Cc}\n]/u);
  });
});

it("says in both reports that a removed NodePool takes its nodes with it", () => {
  const diff = diffWith("a", [{ id: "NodePool/gpu", kind: "NodePool", before: {}, after: undefined }]);
  for (const report of [diffText(diff, plain), diffMarkdown(diff)]) {
    expect(report).toMatch(/NodePool\/gpu[^]*terminates its nodes/);
  }
});
