import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { DownloadError, unpackChart } from "../../src/remote/registry";
import { parseIndex, readIndex, type ChartIndex } from "../../src/remote/registry/index-file";
import { scanCharts, scanEntries, scanVersion } from "../../src/remote/registry/index-scan";
import { packChart } from "../support/chart-archive";
import { serve } from "../support/http-server";
import { SAVED_FORMS } from "../support/saved-forms";
import { during, user } from "./fixtures";

const numRuns = Number(process.env.GITOPS_TEST_RUNS ?? 500);

const INDEX = `apiVersion: v1
entries:
  app:
  - annotations:
      artifacthub.io/changes: |
        - version: 9.9.9
        tool:
    created: "2024-01-02T03:04:05Z"
    dependencies:
    - name: other
      version: 8.8.8
    kubeVersion: '>=1.25.0-0'
    urls:
    - app-1.1.0.tgz
    version: 1.1.0
  - deprecated: true
    version: "1.10"
  tool:
  - version: v2.0.0
generated: "2024-01-02T03:04:05Z"
`;

const contents = (index: ChartIndex, names = ["app", "tool"]) =>
  names.map((name) => index(name)?.map((entry) => [entry.summary, entry.fields()]));
const read = (text: string | Buffer) => readIndex(Buffer.from(text), "the index");

/** Bad input may be refused, but only with a message of ours. */
const refused = (error: unknown) => void expect(error).toBeInstanceOf(DownloadError);

describe("an index", () => {
  it("is scanned, not parsed, when Helm wrote it", () => {
    expect(scanEntries(scanCharts(INDEX)!.get("app")!)!.map(scanVersion)).toEqual([
      { version: "1.1.0", created: "2024-01-02T03:04:05Z", kubeVersion: ">=1.25.0-0", deprecated: false },
      { version: "1.10", deprecated: true },
    ]);
  });

  it.each(Object.entries(SAVED_FORMS))("reads the same with %s", (_name, save) => {
    const summaries = (text: string | Buffer) => read(text)("app")?.map(({ summary }) => summary);
    expect(summaries(save(INDEX))).toEqual(summaries(INDEX));
  });

  it.each([
    ["entries twice", `${INDEX}entries: {}\n`],
    ["a key before and after the entries", `${INDEX}apiVersion: v2\n`],
    ["a line between the charts' indent and none", INDEX.replace("generated:", " generated:")],
    ["a list item after the charts", INDEX.replace(/generated:.*/, "- more")],
    ["entries inside a text that a quote opens", `"a\n${INDEX}`],
    ["no charts", "entries:\ngenerated: now\n"],
  ])("is left to the parser with %s", (_name, text) => {
    expect(scanCharts(text)).toBeUndefined();
  });

  it("adds no line to text that ends the file", () => {
    expect(read("entries:\n  app:\n  - version: 1.0.0\n    notes: |+\n      a\n")("app")?.[0].fields()).toMatchObject({
      notes: "a\n",
    });
  });

  it("passes over null entries, and keeps a bare 1.10", () => {
    const index = read("entries:\n  app:\n  - null\n  - name: x\n  - version: 1.10\n  tool: null\n");
    expect([index("app")?.map(({ summary }) => summary.version), index("tool")]).toEqual([["1.10"], []]);
  });

  it.each(["", "<html>Sign in</html>", "entries: [", '{"message": "hello"}'])("refuses %j", (text) => {
    expect(() => read(text)).toThrow("is not a Helm index");
  });

  it("scans to what a full parse gives, in any layout", () => {
    const words = [
      "1.0.0",
      "1.10",
      "version: 9",
      "\n",
      " ",
      "- ",
      "#",
      ": ",
      "'",
      '"',
      "é",
      ">=1.2",
      "true",
      "app:",
      "&",
      "*",
    ];
    const text = fc.string({ unit: fc.constantFrom(...words), maxLength: 6 });
    const fields = { description: text, version: text, created: text, kubeVersion: text, deprecated: fc.boolean() };
    const entry = fc.record(
      { ...fields, dependencies: fc.array(fc.record({ version: text }), { maxLength: 2 }) },
      { requiredKeys: [] },
    );
    const list = fc.array(fc.option(entry), { maxLength: 3 });
    const layout = fc.record({
      indent: fc.constantFrom(2, 4),
      indentSeq: fc.boolean(),
      lineWidth: fc.constantFrom(10, 80),
      minContentWidth: fc.constant(0),
    });
    fc.assert(
      fc.property(list, list, layout, fc.boolean(), (app, tool, options, crlf) => {
        const bytes = Buffer.from(
          stringify({ entries: { app, tool } }, options).replaceAll("\n", crlf ? "\r\n" : "\n"),
        );
        let expected;
        try {
          expected = contents(parseIndex(bytes, ""));
        } catch {
          fc.pre(false);
        }
        expect(contents(read(bytes))).toEqual(expected);
      }),
      { numRuns },
    );
  });

  it("never crashes when damaged, and agrees with a full parse whenever that succeeds", () => {
    const insert = fc.constantFrom(
      "",
      "\n",
      "\n  ",
      " ",
      "- ",
      ": ",
      "&a ",
      "*a",
      "{",
      "[",
      '"',
      "'",
      "|",
      "#",
      "\t",
      "\r\n",
      "---\n",
      "é",
      "? ",
    );
    const splices = fc.array(fc.tuple(fc.nat(INDEX.length), fc.nat(8), insert), { minLength: 1, maxLength: 3 });
    const attempt = (reader: typeof readIndex, bytes: Buffer) => {
      try {
        return contents(reader(bytes, "the index"));
      } catch (error) {
        return refused(error);
      }
    };
    fc.assert(
      fc.property(splices, (changes) => {
        const bytes = Buffer.from(
          changes.reduce((sum, [at, cut, text]) => sum.slice(0, at) + text + sum.slice(at + cut), INDEX),
        );
        const [scanned, parsed] = [attempt(readIndex, bytes), attempt(parseIndex, bytes)];
        if (parsed) expect(scanned).toEqual(parsed);
      }),
      { numRuns: 2 * numRuns },
    );
  });
});

describe("fuzzing", () => {
  it("finds no damaged archive that crashes the reader or yields a path outside", async () => {
    const tar = gunzipSync(packChart({ name: "app", version: "1.0.0" }));
    const flips = fc.array(fc.tuple(fc.nat(tar.length - 1), fc.nat(255)), { maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(flips, fc.option(fc.nat(tar.length), { freq: 2 }), async (changes, length) => {
        const damaged = Buffer.from(tar);
        for (const [at, byte] of changes) damaged[at] = byte;
        const files = await unpackChart(gzipSync(damaged.subarray(0, length ?? undefined)), "it").catch(refused);
        for (const path of files?.keys() ?? []) expect(path).not.toMatch(/^\/|(^|\/)\.\.(\/|$)/);
      }),
      { numRuns },
    );
  });

  it("finds no tag list, manifest or module list that crashes a lookup", async () => {
    let body = "";
    const server = await during(
      serve(({ url }, response) => response.end(url!.includes("well-known") ? '{"modules.v1": "/"}' : body)),
    );
    const key = fc.constantFrom(
      "tags",
      "config",
      "layers",
      "digest",
      "size",
      "mediaType",
      "annotations",
      "modules",
      "versions",
      "version",
      "toString",
    );
    const leaf = fc.constantFrom(
      null,
      1,
      -1,
      true,
      "",
      "1.0.0",
      `sha256:${"a".repeat(64)}`,
      "application/vnd.cncf.helm.config.v1+json",
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        leaf,
        fc.array(tie("value"), { maxLength: 2 }),
        fc.dictionary(key, tie("value"), { maxKeys: 5 }),
      ),
    }));
    const [me, chart] = [user(), { repository: `oci://${server.host}`, name: "app" }];
    await fc.assert(
      fc.asyncProperty(fc.dictionary(key, value), async (answer) => {
        body = JSON.stringify(answer);
        const registry = me.run({ mirrors: { "registry.terraform.io": server.url } });
        const lookups = [
          registry.versions(chart),
          registry.metadata(chart, "1"),
          registry.archive(chart, "1"),
          registry.moduleVersions("a/b/c"),
        ];
        await Promise.all(lookups.map((lookup) => lookup.catch(refused)));
      }),
      { numRuns: numRuns / 2 },
    );
  });
});
