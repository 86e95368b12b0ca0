import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { substitute } from "../../src/repository/flux/substitute";
import { run } from "../support/run";
import { lacks } from "../support/tools";

const VALUES = { url: "https://a.example.com/x/y.tar.gz", word: "hello", upper: "ABC", empty: "" };
const variables = { values: new Map(Object.entries(VALUES)), encrypted: new Set(["key"]), incomplete: false };

const EXPRESSIONS =
  `\${word} $word $$word $\${word} \${absent} \${absent:=x} \${absent:-x} \${absent=x} \${empty:=x} \${empty=x}
  \${word:=x} \${word:+x} \${absent:+x} \${absent:?x} \${absent:=\${word}} \${absent:=a-\${absent:=b}-c} \${#word} \${word^} \${word^^}
  \${upper,} \${upper,,} \${word:1} \${word:1:3} \${word:9} \${word:2:9} \${url#*/} \${url##*/} \${url%.*} \${url%%.*} \${word#h} \${word%lo}
  \${word/l/L} \${word//l/L} \${word/#h/j} \${word/%o/a} \${word/l/} \${url//./-} \${absent:=} a$ $1 $(word)`.split(
    /\s+/,
  );

describe("postBuild substitution", () => {
  it.skipIf(lacks("flux"))("agrees with flux envsubst", async () => {
    const input = EXPRESSIONS.map((expression) => `[${expression}]\n`).join("");
    const { stdout } = await run("flux", ["envsubst"], { input, env: VALUES });
    const labelled = (text: string) => text.split("\n").map((line, index) => `${EXPRESSIONS[index]} ${line}`);
    expect(labelled(substitute(input, variables).text)).toEqual(labelled(stdout));
  });

  it.skipIf(lacks("flux"))("agrees with it on the odd forms, and on which of them fail", async () => {
    const odd =
      String.raw`{word: -2} {word:(-2)} {word:1:x} {word:1::2} {url%[a-z]} {url#[a-z]} {url#[^a-g]?} {url#[!a]}
      {url#[} {url#*} {url##*} {word%?} {word/#h/} {word/%o/} {word/l//L} {url//\//_} {word/l/$$} {word^,} {#wide} {wide:2}
      {word/$${"{"}word}/x} {absent:=$$} {url%]z-a[}`
        .split(/\s+(?=\{)/)
        .map((form) => `$${form}`);
    const env = { ...VALUES, wide: "éa" };
    const wide = { ...variables, values: new Map(Object.entries(env)) };
    const { stdout } = await run("flux", ["envsubst"], { input: `${odd.join("\n")}\n`, env });
    expect(odd.map((form) => substitute(form, wide).text)).toEqual(stdout.split("\n").slice(0, -1));

    const refused = ["${word/.}", "${word/#a}", "${word#}", "${word:}", "${word:1:}", "${word^x}", "${#word:1}"];
    for (const input of [...refused, "${word:1:-1}", "${word#a${word}}", "${word-x}"]) {
      const { code } = await run("flux", ["envsubst"], { input: `${input}\n`, env });
      expect([input, code === 0, substitute(input, wide).malformed === undefined]).toEqual([input, false, false]);
    }
  });

  it("names unset variables, and leaves those that only the cluster knows", () => {
    expect(substitute("${absent} ${other:=x} ${key}", variables)).toMatchObject({
      text: " x ${key}",
      unset: ["absent"],
    });
    expect(substitute("${absent}", { ...variables, incomplete: true })).toMatchObject({ text: "${absent}", unset: [] });
  });

  it("reports what Flux cannot parse", () => {
    expect(substitute("a ${list[0]} b", variables).malformed).toBe("${list[0]}");
  });

  it("survives any text, and changes none without a dollar sign", () => {
    const pieces = fc.constantFrom(
      "${",
      "$",
      "}",
      "word",
      "url",
      ":",
      "=",
      "-",
      "#",
      "%",
      "/",
      "\\",
      "*",
      "[",
      "]",
      "^",
      ",",
      "9",
      "\n",
      "é",
      "(",
      "\ud800",
    );
    const property = fc.property(fc.string({ unit: pieces, maxLength: 30 }), (text) => {
      const result = substitute(text, variables);
      if (!text.includes("$")) expect(result.text).toBe(text);
    });
    fc.assert(property, { numRuns: 3000 * Number(process.env.GITOPS_TEST_FUZZ ?? 1) });
    expect(substitute("${a:=".repeat(100_000), variables).malformed).toBeDefined();
  });
});
