import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { parseConfig } from "../../../src/model/config/load";
import { InputError } from "../../../src/base/located";
import { eksctlFile, imported, TRAINING } from "./files";

type Path = (string | number)[];

function pathsIn(value: unknown, above: Path = []): Path[] {
  if (typeof value !== "object" || value === null) return [];
  const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(value);
  return keys.flatMap((key) => [[...above, key], ...pathsIn(value[key], [...above, key])]);
}

const FILE = parse(TRAINING, { schema: "failsafe" });
const valueAt = (value, path: Path) => path.reduce((inner, key) => inner?.[key], value);

function withValue(path: Path, value: unknown, file = structuredClone(FILE)) {
  const parent = valueAt(file, path.slice(0, -1));
  if (typeof parent === "object" && parent !== null) parent[path.at(-1)!] = value;
  return file;
}

/** Either a config that loads, or a refusal that points into the file. */
function attempt(text: string, existing = false) {
  try {
    const result = imported(text, { existing });
    expect(parseConfig("gitops.yaml", result.text).clusters).toHaveLength(1);
    return result;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const fault of error.errors) expect(fault.file, fault.message).toMatch(/^(?:cluster\.yaml)?$/);
    return undefined;
  }
}

const runs = (numRuns: number) => ({ numRuns: numRuns * Number(process.env.GITOPS_TEST_FUZZ ?? 1) });

describe("the eksctl import", () => {
  it("drops no field silently: another value changes the config, is listed, or is refused", () => {
    const base = imported(stringify(FILE));
    const leaves = pathsIn(FILE).filter((path) => typeof valueAt(FILE, path) === "string");
    const ignored = leaves.filter((path) => {
      const label = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
      const result = attempt(stringify(withValue(path, "other")));
      return result?.text === base.text && !result.left.some((left) => label.startsWith(`.${left}`));
    });
    expect([leaves.length > 40, ignored]).toEqual([true, []]);
  });

  it("lists an unknown key wherever it is put", () => {
    const maps = pathsIn(FILE).filter((path) => valueAt(FILE, path).constructor === Object);
    const lost = maps.filter((path) => {
      const { text, left } = imported(stringify(withValue([...path, "surplus"], "1")));
      return !text.includes("surplus") && !left.some((one) => one.endsWith(`.${path.at(-1)}`));
    });
    expect([maps.length > 15, lost]).toEqual([true, []]);
  });

  it("keeps any command as it is, and any key inside its comment", () => {
    const text = fc.string({ unit: fc.constantFrom(..."ab \n\r\t#:-'\"\\{}$%&*!|>é\u0085\u2028"), minLength: 1 });
    const property = fc.property(text, text, (command, key) => {
      const fields = { managedNodeGroups: [{ name: "work", preBootstrapCommands: [command] }], [`x${key}`]: 1 };
      const { cluster, text } = imported(JSON.stringify({ ...parse(eksctlFile({})), ...fields }));
      expect(cluster.nodeGroups.work.preBootstrapCommands).toEqual([command]);
      expect(Object.keys(parse(text))).toEqual(["apiVersion", "clusters"]);
    });
    fc.assert(property, runs(100));
  });

  it("survives any value in any field", () => {
    const odd = fc.constantFrom("__proto__", "constructor", "", -1, 1e21, "system", "us-east-2z", [[]], [null], {
      name: {},
    });
    const edit = fc.tuple(fc.constantFrom(...pathsIn(FILE)), fc.oneof(odd, fc.jsonValue({ maxDepth: 2 })));
    const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), fc.boolean(), (edits, existing) => {
      const file = edits.reduce(
        (edited, [path, value]) => withValue(path, structuredClone(value), edited),
        structuredClone(FILE),
      );
      attempt(JSON.stringify(file), existing);
    });
    fc.assert(property, runs(300));
  });

  it("survives damaged text", () => {
    const damage = fc.tuple(
      fc.nat(TRAINING.length),
      fc.nat(12),
      fc.string({ unit: fc.constantFrom(..."\n :-[]{}&*!|\"'#a1"), maxLength: 4 }),
    );
    const property = fc.property(
      damage,
      ([at, cut, text]) => void attempt(TRAINING.slice(0, at) + text + TRAINING.slice(at + cut)),
    );
    fc.assert(property, runs(200));
  });
});
