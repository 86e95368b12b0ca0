import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { branchStem, isUndecided } from "../../src/commands/bump/branch";
import { matches } from "../../src/commands/bump/choose/rules";
import { allowsKubernetes, compareVersions, inRange, parseVersion, successors } from "../../src/base/versions";
import { tryGit } from "../../src/base/git";

const parsed = (text: string) => parseVersion(text)!;
const after = (current: string, published: string) =>
  successors(
    parsed(current),
    published.split(" ").flatMap((text) => parseVersion(text) ?? []),
  ).map(({ text }) => text);

const numbers = fc.tuple(fc.nat(11), fc.nat(11), fc.nat(11));
const version = fc
  .tuple(
    fc.constantFrom("", "v"),
    numbers,
    fc.constantFrom("", "", "-rc.2", "-rc.10", "-alpha.1"),
    fc.constantFrom("", "+b1"),
  )
  .map(([prefix, parts, prerelease, build]) => parsed(prefix + parts.join(".") + prerelease + build));

describe("version order", () => {
  it("compares numbers as numbers, whatever the prefix or build", () => {
    fc.assert(
      fc.property(numbers, numbers, (a, b) => {
        const expected = Math.sign(a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);
        expect(compareVersions(parsed(`v${a.join(".")}`), parsed(`${b.join(".")}+7`))).toBe(expected);
      }),
    );
  });

  it("offers only newer versions, each once and newest first, in any order of listing", () => {
    fc.assert(
      fc.property(version, fc.array(version, { maxLength: 40 }), (current, published) => {
        const offered = successors(current, published);
        [...offered, current].forEach((one, i, all) => i > 0 && expect(compareVersions(all[i - 1], one)).toBe(1));
        expect(successors(current, published.toReversed()).map(({ text }) => text)).toEqual(
          offered.map(({ text }) => text),
        );
        for (const one of published.filter(({ text }) => !text.includes("-"))) {
          expect(offered.some((other) => compareVersions(one, other) === 0)).toBe(compareVersions(one, current) > 0);
        }
        if (!current.text.includes("-")) expect(offered.filter(({ text }) => text.includes("-"))).toEqual([]);
      }),
    );
  });

  it.each(["latest", "20221116", "v0-1a2b3c4d", "sha256-0a1b.sig", "1", "1.2.3.4", "01.2.3", "1.x", ""])(
    "does not take %j for a version",
    (tag) => expect(parseVersion(tag)).toBeUndefined(),
  );

  it.each([
    ["prefers the pin's own spelling", "v1.0.0", "1.1.0 v1.1.0", ["v1.1.0"]],
    ["keeps the published spelling", "1.0.0", "v1.1.0", ["v1.1.0"]],
    ["leaves out floating tags", "1.0.0", "1.1 1.1.0 2", ["1.1.0"]],
    ["follows a prerelease to its release", "1.0.0-rc.1", "1.0.0-rc.2 1.0.0 1.1.0-rc.1", ["1.0.0", "1.0.0-rc.2"]],
    ["follows a channel that has no release", "1.0.0-beta.1", "1.1.0-beta.1 1.1.0-dev.1", ["1.1.0-beta.1"]],
    ["leaves out builds of a commit", "1.0.0-rc.1", "1.0.0-rc.1-3f9a2c1d", []],
  ])("%s", (_name, current, published, expected) => expect(after(current, published)).toEqual(expected));
});

describe("ranges", () => {
  it.each([
    ["1.5.0", ">=1.0, <2", true],
    ["1.5.0", ">=1.0, != 1.5.0", false],
    ["0.17.1", "<=0.17.1", true],
    ["0.17.2", "<=0.17.1", false],
    ["22.0.0-rc.1", "<22", false],
    ["3.0.0", "1.x || 3.x", true],
  ])("%s in %s is %s", (text, range, expected) => expect(inRange(text, range)).toBe(expected));

  it.each([
    [">=1.31.0-0", false],
    [">= 1.30.4", true],
    ["<1.30.0-0", false],
    [">=1.25.0-0 <1.31.0-0", true],
    ["not a range", true],
  ])("kubeVersion %s on 1.30 is %s", (range, expected) => expect(allowsKubernetes(range, "1.30")).toBe(expected));
});

describe("names", () => {
  it("matches * as any text and nothing else as special", () => {
    const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
    fc.assert(
      fc.property(text("a", "b", ".", "*"), text("a", "b", "."), (pattern, name) => {
        const expected = new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(name);
        expect(matches(pattern, name)).toBe(expected);
      }),
      { numRuns: 3000 },
    );
  });

  it.each(["a/b/c", "..", "x.lock", "x.lock.", "a b~^:?*[\\", "@{", "-", "é"])(
    "makes a branch that git takes of %j",
    (name) => {
      expect(tryGit(".", ["check-ref-format", `refs/heads/${branchStem("dev", name)}`]).ok).toBe(true);
    },
  );

  it("leaves undecided only the branches of that very name", () => {
    const plan = { undecided: [branchStem("dev", "nginx")] };
    expect(isUndecided(plan, "gitops-init/dev/nginx-4.x")).toBe(true);
    expect(isUndecided(plan, "gitops-init/dev/nginx-ingress-4.x")).toBe(false);
  });
});
