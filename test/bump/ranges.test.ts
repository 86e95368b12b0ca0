import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { admitsVersion, readBoundedRange, widenRange, type RangeDialect } from "../../src/base/ranges";
import { parseVersion } from "../../src/base/versions";
import { tempRepo } from "../support/repo";
import { config, moduleCall, offers, release, releases, usePublisher } from "./fixtures";

const publisher = usePublisher();
beforeAll(() => publisher.publish("app", ["1.0.0", "1.0.3", "1.1.0", "2.0.0", "2.1.4", "3.0.0-rc.1"]));

const CASES: [RangeDialect, string, string, string][] = [
  ["helm", "1.0.x", "2.1.4", "2.1.x"],
  ["helm", "v1.*", "2.1.4", "v2.*"],
  ["helm", "^1.2.3", "2.1.4", "^2.1.4"],
  ["helm", "~1.2", "1.5.1", "~1.5"],
  ["helm", ">=1.0.0 <2.0.0", "2.1.4", ">=1.0.0 <3.0.0"],
  ["helm", ">=1.0.0-0, <1.5.0-0", "1.7.2", ">=1.0.0-0, <1.8.0-0"],
  ["helm", "1.0 - 1.5", "2.1.4", "1.0 - 2.1"],
  ["helm", "0.x || 1.x", "2.1.4", "0.x || 2.x"],
  ["terraform", "~> 6.28", "7.3.1", "~> 7.3"],
  ["terraform", "~> 6.28.0", "6.30.1", "~> 6.30.1"],
  ["terraform", ">= 5.0, != 5.1.0, < 6", "6.2.0", ">= 5.0, != 5.1.0, < 7"],
  ["terraform", "<= 5.4.2", "6.2.0", "<= 6.2.0"],
];

describe("a range", () => {
  it.each(CASES)("in %s, %j is widened for %s to %j", (dialect, range, to, expected) => {
    expect(admitsVersion(range, dialect, parseVersion(to)!)).toBe(false);
    expect(widenRange(range, dialect, parseVersion(to)!)).toBe(expected);
  });

  it("admits any later version once it is widened for it, and still has a ceiling", () => {
    const later = fc.tuple(fc.integer({ min: 7, max: 30 }), fc.nat(30), fc.nat(30));
    fc.assert(
      fc.property(fc.constantFrom(...CASES), later, ([dialect, range], numbers) => {
        const version = parseVersion(numbers.join("."))!;
        const widened = widenRange(range, dialect, version)!;
        return admitsVersion(widened, dialect, version) && readBoundedRange(widened, dialect) !== undefined;
      }),
    );
  });

  it("is widened only with --major, and says what lies outside it", async () => {
    publisher.server().publishModule("acme/net/aws", ["5.0.0", "5.9.0", "6.1.0"]);
    const repo = tempRepo({ ...releases({ app: "1.0.x" }), "main.tf": moduleCall("net", "acme/net/aws", "~> 5.0") });
    const { updates } = await publisher.bump(repo, { write: true });
    expect(updates).toMatchObject([
      { kind: "major", written: false },
      { kind: "major", written: false, notes: [{ text: expect.stringContaining('2.1.4 lies outside "1.0.x"') }] },
    ]);
    await publisher.bump(repo, { write: true, major: true });
    expect(repo.read("apps/app.yaml")).toBe(release("app", "2.1.x"));
    expect(repo.read("main.tf")).toBe(moduleCall("net", "acme/net/aws", "~> 6.1"));
    const { current } = await publisher.bump(repo);
    expect(current.map(({ version }) => version)).toEqual(["2.1.x", "~> 6.1"]);
  });

  it("follows the rules, and is skipped when it has no ceiling", async () => {
    const rules = config({ updates: { rules: [{ match: "app", allowedVersions: "<2" }] } });
    const plan = await publisher.plan(tempRepo({ ...releases({ app: "1.0.x", open: '">=1.0.0"' }), ...rules }));
    expect(offers(plan)).toEqual(["app 1.0.x 1.1.x"]);
    expect(plan.skipped).toMatchObject([{ name: "open", code: "range" }]);
  });

  it("is promoted to the range that the predecessor has", async () => {
    const repo = tempRepo({
      ...releases({ app: "2.0.x" }, "kubernetes/dev"),
      ...releases({ app: "1.0.x" }, "kubernetes/prod"),
      ...config({ clusters: { dev: {}, prod: { promote: { from: "dev" } } } }),
    });
    repo.commit();
    expect(offers(await publisher.plan(repo))).toEqual(["app 2.0.x 2.1.x", "app 1.0.x 2.0.x"]);
  });
});
