import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  formatCode,
  formatHtmlText,
  formatLink,
  formatOutsideLink,
  formatTableHead,
  formatTableRow,
  formatText,
} from "../../src/base/markdown";
import { quoteMarkdown } from "../../src/base/markdown-quote";
import { outsideCode, render, shownText, tagsOf } from "../support/markdown";

const PIECES = [
  ..."` `` ``` ~~~ * ** _ __ ~ \\ | [ ] ( ) ! < > # & ; : - + = $ a 1 . é 😀".split(" "),
  ...[" ", " ", "    ", "\t", "\n", "\n\n", "\r", "\r\n", "\u001b[31m", "1. ", "- [x] ", "---", "[^1]", "[^1]: a"],
  ...["@someone", "@org/team", "&#64;someone", "&commat;someone", "&amp;", "#12", "GH-12", "o/r#12", "&num;12"],
  ...["https://github.com/o/r/issues/1", "https://GitHub.com/o/r/pull/2", "http://example.com/", "www.example.com"],
  ...[
    "<!--",
    "-->",
    "</details>",
    "<details>",
    "<script>",
    "<img src=x>",
    "<b>",
    "<table>",
    "<td>",
    "<code>",
    "<h1>",
    "![a](http://example.com/a.png)",
  ],
];
const awkward = fc.array(fc.constantFrom(...PIECES), { maxLength: 14, size: "max" }).map((pieces) => pieces.join(""));
const RUNS = { numRuns: 500, seed: 1 };

/** What makes GitHub notify a person, or leave a reference on an issue. */
const REACHES_OUT =
  /(?<![a-z\d])@[a-z]|#\d|(?<![a-z\d]|\/\/example\.com\S*)GH-\d|\/\/github\.com\/o\/r\/(issues|pull)/i;

describe("text", () => {
  it("stays one list item with no markup but code and bare links, and reaches nobody", () => {
    fc.assert(
      fc.property(awkward, (source) => {
        const page = render(`- ${formatText(source)}\n- next`);
        expect(tagsOf(page).filter((tag) => !["code", "a"].includes(tag))).toEqual(["ul", "li", "li"]);
        expect(outsideCode(page)).not.toMatch(REACHES_OUT);
      }),
      RUNS,
    );
  });

  it("shows the characters that it was given", () => {
    const plain = awkward.filter((source) => !/`|:\/\/|www\.|\p{Cc}/u.test(source));
    fc.assert(
      fc.property(plain, (source) => {
        expect(shownText(render(formatText(source)))).toBe(source.replace(/\s+/g, " ").trim());
      }),
      RUNS,
    );
  });

  it("keeps a web address as a link", () => {
    expect(render(formatText("See https://example.com/_a_#b."))).toContain('<a href="https://example.com/_a_#b">');
  });

  it("keeps code spans", () => {
    expect(render(formatText("`a_b` may *not* (`<c>`)"))).toBe(
      "<p><code>a_b</code> may *not* (<code>&lt;c&gt;</code>)</p>",
    );
  });
});

describe("cells and summaries", () => {
  it("keeps each cell of a table in its column", () => {
    fc.assert(
      fc.property(awkward, awkward, (first, second) => {
        const page = render(
          `${formatTableHead("a", "b", "c")}\n${formatTableRow([formatCode(first), formatText(second), "last"])}`,
        );
        expect(page).toMatch(/<td><code>[^<]*<\/code><\/td>\n<td>.*<\/td>\n<td>last<\/td>/);
      }),
      RUNS,
    );
  });

  it("adds no element to a summary", () => {
    fc.assert(
      fc.property(awkward, (source) => {
        const page = render(`<details>\n<summary>${formatHtmlText(source)}</summary>\n</details>`);
        expect(tagsOf(page)).toEqual(["details", "summary"]);
        expect(outsideCode(page)).not.toMatch(REACHES_OUT);
      }),
    );
  });
});

describe("quote", () => {
  it("keeps any Markdown inside the quotation, without images, HTML or references", () => {
    fc.assert(
      fc.property(awkward, (source) => {
        const page = render(`${quoteMarkdown(source)}\n\nafter`);
        expect(page).toMatch(/^<blockquote>[^]*<\/blockquote>\n<p>after<\/p>$/);
        expect(page).not.toMatch(/<(!--|\/?details|script|img|b>)/);
        expect(outsideCode(page)).not.toMatch(REACHES_OUT);
      }),
      { ...RUNS, numRuns: 200 },
    );
  });

  it("keeps a link to an issue working, without a backlink", () => {
    const page = render(quoteMarkdown("## Fixes\r\n* By @someone in https://github.com/o/r/pull/7"));
    expect(page).toContain('href="https://redirect.github.com/o/r/pull/7"');
    expect(page).toContain("<h5>Fixes</h5>");
  });

  it.each([
    ["a comment's opening in a code span", "Escape `<!--` now.\n\nLast", /<code>&lt;!--<\/code> now[^]*Last/],
    ["a comment that never ends", "<!-- First\n\nLast", /First[^]*Last/],
    ["an HTML table", "<table><tr><th>Key</th></tr><tr><td>a</td></tr></table>\n\nLast", /<th>Key[^]*<td>a[^]*Last/],
    ["a table that never ends", "<table><tr><td>a\n\nLast", />a<[^]*Last/],
    ["a Markdown table", "| Key |\n|---|\n| `a` |", /<td><code>a<\/code>/],
    ["a list in a table", "<table><tr><td>Key</td><td><ul><li>a</li></ul></td></tr></table>", /<p>Key[^]*<li>a/],
    ["code after a tag that never ends", "<b>\n\n    <img src=x>", /^<blockquote>\n<pre><code>&lt;img src=x/],
    ["a fold", "<details><summary>More</summary>\n\nLast\n</details>", /More[^]*Last/],
    ["a placeholder", "Set <name> first", /Set &lt;name&gt; first/],
    ["an image's address", "![chart](https://example.com/a.png)", /<a href="https:\/\/example.com\/a.png">chart/],
    ["thousands of nested blocks", `${">".repeat(3000)} Last`, /Last/],
  ])("loses nothing of %s", (_what, source, shown) => expect(render(quoteMarkdown(source))).toMatch(shown));

  it("leaves code as it was written", () => {
    const command = "# Step #1\n\n\ncurl -d @file https://github.com/o/r/pull/1 <b> <!-- x --> &#64; ![a]";
    const page = render(quoteMarkdown(`\`\`\`sh\n${command}\n\`\`\`\nUse \`@file\` or <code>@other</code>.`));
    expect(page).not.toContain("\u200B");
    expect(shownText(page).trim()).toBe(`${command}\n\nUse @file or @other.`);
  });

  it("defuses a mention that is split by markup", () => {
    expect(outsideCode(render(quoteMarkdown("a @<!-- -->someone, @<span>other</span>, [#](x)12")))).not.toMatch(
      REACHES_OUT,
    );
  });

  it("shortens very long notes", () => {
    expect(quoteMarkdown("- a change\n".repeat(50_000)).length).toBeLessThan(12_000);
  });
});

describe("link", () => {
  it.each([
    ["javascript:alert(1)", "label"],
    ["https://user:secret@example.com/a(b)|c", "[label](https://example.com/a%28b%29%7cc)"],
  ])("makes %s harmless", (url, expected) => expect(formatLink("label", url)).toBe(expected));

  it("leaves no backlink on another project", () => {
    expect(formatOutsideLink("a", "https://github.com/o/r/issues/1")).toBe(
      "[a](https://redirect.github.com/o/r/issues/1)",
    );
  });
});
