// YAML that the standard forbids and that Helm, kustomize and Flux take.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CONFIG_LIMITS } from "../../src/base/yaml-limits";
import { parseYaml } from "../../src/base/yaml";
import { build } from "../../src/commands/build";
import { check } from "../../src/commands/check";
import { diff } from "../../src/commands/diff";
import { mergeText } from "../../src/commands/generate/merge";
import { startRun } from "../../src/model/run";
import { hideCredentials } from "../../src/repository/flux/credentials";
import { parseAsHelm } from "../../src/repository/flux/parse";
import { helmRelease, localChartSpec, treeOf, withApps, yaml } from "../flux/manifests";
import { folderAt, tempDir, tempRepo, type Files } from "../support/repo";
import { must } from "../support/run";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";

const CHART = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
const CRD_HEAD =
  "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a.example.com\n";

const lineBreak = fc.constantFrom("\n", "\n ", "\n  ", "\n      ");
const gap = fc.oneof(fc.constantFrom("", " ", " # note\n", "\n# note\n"), lineBreak);
const afterSign = fc.oneof(gap, fc.constantFrom("#note\n", "\n\t"));
const join = (...parts: (string | fc.Arbitrary<string>)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part))).map((all) => all.join(""));

const { flow } = fc.letrec<{ flow: string }>((tie) => ({
  flow: fc.oneof(
    { maxDepth: 3 },
    join('"a', fc.oneof(lineBreak, fc.constantFrom("\\'", "#", "\\\n", "\n\n")), 'b"'),
    join("'a", lineBreak, "b'"),
    join("[", afterSign, tie("flow"), afterSign, ",", afterSign, "word", gap, "]"),
    join("{", afterSign, "key: ", tie("flow"), afterSign, "}"),
  ),
}));

/** Each ends with a plain value, whose place has to survive all that comes before it. */
const documents = join(
  "top:\n  inner: ",
  fc.oneof({ weight: 9, arbitrary: flow }, { weight: 1, arbitrary: fc.constant("|#note\n    text\n") }),
  fc.constantFrom("", "#note"),
  "\n  version: 1.2.3\n",
);

describe.skipIf(lacks("helm"))("both parsers", () => {
  test("read what helm reads", async () => {
    const texts = fc.sample(documents, 300);
    const chart = folderAt(tempDir("chart"));
    chart.write({
      ...Object.fromEntries(texts.map((text, index) => [`cases/${index}`, text])),
      "Chart.yaml": CHART,
      "templates/all.yaml": `{{ range until ${texts.length} }}# {{ $.Files.Get (print "cases/" .) | fromYaml | toJson }}\n{{ end }}kind: X`,
    });
    const read = (await must("helm", ["template", chart.dir])).match(/(?<=^# )\{.*/gm)!.map((one) => JSON.parse(one));
    expect(read.filter(({ top }) => top?.version === "1.2.3")).toHaveLength(texts.length);
    for (const [index, text] of texts.entries()) {
      expect(parseAsHelm(text), text).toEqual(read[index]);
      expect(parseYaml("a.yaml", text)[0].value, text).toEqual(read[index]);
    }
  });
});

test("places are those of the text as it is written", () => {
  const property = fc.property(documents, (text) => {
    const [document] = parseYaml("a.yaml", text);
    const path = ["top", "version"];
    expect(document.at(path)).toEqual({ file: "a.yaml", line: text.split("\n").length - 1, column: 12 });
    expect(text.slice(...document.find(path)!.node!.range!.slice(0, 2))).toBe("1.2.3");
  });
  fc.assert(property);
});

test.each([
  ["a bracket that is never closed", `a: [\n${"b,\n".repeat(300)}`, undefined],
  ["a quote that is never closed", 'a: "b\nc: "d"\n', undefined],
  ["a quote that swallows a key of the config", 'a: "b\nc: d"\n', CONFIG_LIMITS],
])("%s is still a fault", (_name, text, limits) => {
  expect(() => parseYaml("a.yaml", text, limits)).toThrow("not valid YAML");
});

test("a long list and several short ones are mended, with any line end", () => {
  const text = `long: [\n${"a,\n".repeat(1500)}]\n${Array.from({ length: 5 }, (_, n) => `k${n}: [\nb\n]\n`).join("")}`;
  for (const end of ["\n", "\r\n", "\r"]) {
    const saved = text.replaceAll("\n", end);
    for (const value of [parseAsHelm(saved), parseYaml("a.yaml", saved)[0].value])
      expect(value).toMatchObject({ long: Array(1500).fill("a"), k4: ["b"] });
  }
});

test.each([
  "env: [\n{name: DB_PASSWORD, value: hunter2222}\n]\n",
  'args: [\n"--password",\n"hunter2222"\n]\n',
  'password: "first\nhunter2222"\n',
])("a credential is hidden in %j", (text) => {
  expect(hideCredentials(text)).not.toContain("hunter");
  expect(hideCredentials(text)).toContain("(hidden)");
});

test("a change merges into such a file", async () => {
  const [base, next] = ["1", "2"].map((size) => `top:\n  list: [a]\n  middle: x\n  size: ${size}\n`);
  const yours = "top:\n    list: [\na, b\n]\n    middle: x\n    size: 1\n";
  const { text } = await mergeText("a.yaml", base, yours, next);
  expect(parseAsHelm(text)).toEqual({ top: { list: ["a", "b"], middle: "x", size: 2 } });
});

describe.skipIf(lacks("helm", "kustomize"))("a repository", () => {
  const map = (data: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: web }\ndata:\n  ${data}\n`;
  const withChart = (files: Files) =>
    withApps({
      "apps/web.yaml": yaml(helmRelease("web", { ...localChartSpec("./chart"), values: { size: 2 } })),
      "chart/Chart.yaml": CHART,
      "chart/values.yaml": "size: 1\n",
      "chart/templates/web.yaml": map("a: b"),
      ...files,
    });

  test("loses no object and gets no finding for it", async () => {
    const files = withChart({
      "apps/kustomization.yaml": "resources: [\nweb.yaml\n]\n",
      "chart/values.yaml": "list: [\n  a,\n]\nother: 1\nsize: 1\n",
      "chart/templates/web.yaml": `${map('a: "one\ntwo"')}# {{ .Values.other }}\n`,
    });
    const { objects } = await build(runOver(treeOf(files)), { only: ["web"] });
    expect(objects.map(({ object }) => object.data)).toEqual([{ a: "one two" }]);
    expect(await check(runOver(treeOf(files)))).toMatchObject({ findings: [], complete: true });
  });

  test.each([
    ["chart/templates/web.yaml", map("a:\n  |\n    b"), "web/templates/web.yaml"],
    ["chart/crds/a.yaml", `${CRD_HEAD}spec: [-]\n`, "web/crds/a.yaml"],
    ["chart/values.yaml", "size: [-]\n", "the values.yaml of chart web"],
  ])("is not called read while %s has a form that we lack", async (path, text, named) => {
    const repo = tempRepo(withChart({}));
    repo.commit();
    repo.write({ [path]: text });
    const run = startRun({ root: repo.dir });
    const [checked, compared] = [await check(run), await diff(run)];
    const reports = [checked, compared, ...(path.endsWith("values.yaml") ? [] : [await build(run, {})])];
    const skip = expect.objectContaining({ code: "chart-unread", reason: expect.stringContaining(named) });
    for (const report of reports)
      expect(report).toMatchObject({ skipped: expect.arrayContaining([skip]), complete: false });
    expect([checked.findings, compared.failed]).toEqual([[], false]);
  });

  test("still has a chart's objects judged when a subchart's values are not read", async () => {
    const files = withChart({
      "chart/charts/db/Chart.yaml": CHART.replace("web", "db"),
      "chart/charts/db/values.yaml": "a: [-]\n",
      "chart/templates/web.yaml": map("a: [b]"),
    });
    const { findings, skipped } = await check(runOver(treeOf(files)));
    expect(findings).toMatchObject([{ severity: "error", message: expect.stringContaining("data.a") }]);
    expect(skipped).toContainEqual(expect.objectContaining({ reason: expect.stringContaining("of chart db") }));
  });
});
