import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { readPlain } from "../../src/repository/pins/plain";
import { parsedReaders, readersOf, type Reader } from "../../src/repository/pins/reader";
import { nodeClass, release } from "./fixtures";

const numRuns = Number(process.env.GITOPS_TEST_RUNS ?? 300);
const MANIFEST = `# a comment\n---\n${release("app", '"1.0.0" # pinned')}  list:\n  - a: 1.10\n    b:\n    - 'c'\n  - true\n  empty:\n`;

function pathsIn(value: unknown, path: (string | number)[] = []) {
  const entries = Array.isArray(value)
    ? [...value.entries()]
    : value && typeof value === "object"
      ? Object.entries(value)
      : [];
  return [path, ...entries.flatMap(([key, item]) => pathsIn(item, [...path, key]))];
}
const everything = (reader: Reader) => [
  reader.value,
  pathsIn(reader.value).map((path) => [reader.at(path), reader.slot(path)]),
];

/** Whatever the quick reader takes, the parser must take too, and read alike. */
function expectAgreement(text: string) {
  fc.pre(readPlain(text) !== undefined);
  const piece = { text, offset: 7, linesBefore: 2 };
  expect(readersOf("f", piece).map(everything)).toEqual(parsedReaders("f", piece).map(everything));
}

describe("the quick reader", () => {
  it.each([MANIFEST, MANIFEST.replaceAll("\n", "\r\n"), nodeClass("al2023@v20260101")])(
    "takes a plain manifest",
    (text) => {
      expect(readPlain(text)).toBeDefined();
      expectAgreement(text);
    },
  );

  it("agrees with the parser on any data in any layout", () => {
    const word = fc.string({
      unit: fc.constantFrom("a", "1", "0", ".", " ", ":", "#", "-", "e", "x", "true", "Null", "'", "$"),
      maxLength: 4,
    });
    const { map } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        word,
        fc.nat(),
        tie("map"),
        fc.array(tie("value"), { minLength: 1, maxLength: 2 }),
      ),
      map: fc.dictionary(fc.constantFrom("a", "b", "c.d/e", "null"), tie("value"), { minKeys: 1, maxKeys: 3 }),
    }));
    const layout = fc.record({ indent: fc.constantFrom(2, 4), indentSeq: fc.boolean(), singleQuote: fc.boolean() });
    fc.assert(
      fc.property(map, layout, (data, options) => expectAgreement(stringify(data, options))),
      { numRuns },
    );
  });

  it("agrees with the parser on damaged text", () => {
    const signs = [
      "",
      "\n",
      "\r",
      "\n  ",
      "\n    ",
      " ",
      "  ",
      "- ",
      "-",
      ":",
      ": ",
      "#",
      " #",
      '"',
      "'",
      "\t",
      "&a ",
      "*",
      "|",
      ",",
      "]",
      "---",
      "...",
      "0x1",
      "1e3",
      "null",
      "name: x\n",
      "é",
    ];
    const splices = fc.array(fc.tuple(fc.nat(MANIFEST.length), fc.nat(12), fc.constantFrom(...signs)), {
      minLength: 1,
      maxLength: 3,
    });
    fc.assert(
      fc.property(splices, (changes) =>
        expectAgreement(
          changes.reduce((sum, [at, cut, text]) => sum.slice(0, at) + text + sum.slice(at + cut), MANIFEST),
        ),
      ),
      { numRuns },
    );
  });
});
