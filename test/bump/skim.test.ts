import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { decode } from "../../src/base/encoding";
import { parseYaml } from "../../src/base/yaml";
import { skimYaml } from "../../src/base/yaml-skim";
import { SAVED_FORMS } from "../support/saved-forms";

function listPaths(value, path = []) {
  const entries = Array.isArray(value)
    ? [...value.entries()]
    : Object.entries(typeof value === "object" ? { ...value } : {});
  return [path, ...entries.flatMap(([key, item]) => listPaths(item, [...path, key]))];
}

const describeAll = (documents) =>
  documents.map((one) => [one.value, listPaths(one.value).map((path) => [path, one.at(path), one.scalarAt(path)])]);

function expectSame(text: string) {
  expect(describeAll(skimYaml("a.yaml", text))).toEqual(describeAll(parseYaml("a.yaml", text)));
}

test("a skimmed manifest has the values and places of a parsed one, in any layout", () => {
  const words = fc.string({
    unit: fc.constantFrom("1.10", "é😀", " ", "\n", "'", '"', "#", ": ", "null"),
    maxLength: 4,
  });
  const key = fc.constantFrom("spec", "version", "values", "labels", "0", "a.b/c");
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(key, tie("value"), { minKeys: 1, maxKeys: 3 }),
    value: fc.oneof(
      { maxDepth: 3 },
      words,
      fc.constantFrom(null, true, 1.5),
      tie("map"),
      fc.array(tie("value"), { maxLength: 3 }),
    ),
  }));
  const layout = fc.record({
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL"),
    defaultKeyType: fc.constantFrom("PLAIN", "QUOTE_DOUBLE"),
  });
  const forms = fc.constantFrom(
    "CRLF",
    "carriage returns alone",
    "anchors and merge keys",
    "flow style",
    "JSON syntax",
  );
  const property = fc.property(map, layout, forms, (data, options, form) => {
    const text = stringify({ first: data, again: data }, options);
    expectSame(text);
    expectSame(decode(Buffer.from(SAVED_FORMS[form](text))).text);
  });
  fc.assert(property);
});

test.each([
  "a: &pin !!str 1.10 # note\nb: *pin\nc:\n",
  "a: &key b\n*key : 1.0.0\n",
  "a: 1.0.0\n...\n# note\n...\na: &pin 2.0.0\nb: *pin\n",
  "a: [\n1.0.0\n]\nb: 2.0.0\n",
])("and so has %j", expectSame);

test.each([
  ["a: 1\na: 2\n", 'duplicate key "a"'],
  ["a:\n\tb: 1\n", "indented with a tab"],
  ["a: *missing\n", "no anchor comes before"],
])("%j is refused with its cause", (text, cause) => {
  expect(() => skimYaml("a.yaml", text)).toThrow(cause);
});
