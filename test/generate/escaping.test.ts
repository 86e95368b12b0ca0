// Users' text must come out as the same text, or be refused.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { aligned, hclValue } from "../../src/commands/generate/text/hcl-text";
import { isPlainPath } from "../../src/model/layout/paths";
import { yamlValue } from "../../src/commands/generate/text/yaml-text";
import { manifestsIn } from "../manifests/samples";
import { faultsIn, rendered } from "../support/config";
import { folderAt, tempDir } from "../support/repo";
import { must } from "../support/run";
import { formatDiff } from "../support/tofu";
import { lacks } from "../support/tools";

const PIECES = [
  ..."\"'`\\\n\r\t #:,-=/$%{}[]&*!|>@é中😀\0\u0085\u2028\uFEFF\uE000\uE001\uE002",
  ...[
    "${x}",
    "$${x}",
    "%{if x}",
    "%%{",
    "<%= 1 %>",
    "<% %>",
    "a",
    "a = b",
    "no",
    "On",
    "null",
    "~",
    "1_0",
    "0x1F",
    "1e3",
    "1.10",
    "1:20",
    "2026-01-01",
    "5m",
    ".inf",
    "for",
    "---",
  ],
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }).map((pieces) => pieces.join(""));
const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 3 },
    fc.oneof({ arbitrary: text, weight: 5 }, fc.integer(), fc.constantFrom(true, null, 0.5, 1e-7)),
    fc.array(tie("data"), { maxLength: 3 }),
    fc.dictionary(text, tie("data"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

const configWith = (cluster: object, key = "c") =>
  JSON.stringify({ apiVersion: "gitops-init/v1", clusters: { [key]: { region: "us-west-2", ...cluster } } }).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** The value of an HCL expression, by OpenTofu. */
async function evaluate(expression: string) {
  const folder = folderAt(tempDir("hcl"));
  folder.write({ "main.tf": `locals {\n  value = ${expression}\n}\n` });
  const printed = await must("tofu", ["console"], { cwd: folder.dir, input: "base64encode(jsonencode(local.value))" });
  return { value: JSON.parse(Buffer.from(/"([\w+/=]+)"/.exec(printed)![1], "base64").toString()), dir: folder.dir };
}

describe("YAML", () => {
  test.each(["1.1", "1.2"] as const)("reads back the same as YAML %s", (version) => {
    fc.assert(
      fc.property(data, (value) => {
        expect(parse(yamlValue({ value }).join("\n") + "\n", { version })).toEqual({ value });
      }),
      { numRuns: 1000 },
    );
  });

  test.skipIf(lacks("kustomize", "kubectl"))("Helm values pass through the real kustomize unchanged", async () => {
    const values = { samples: fc.sample(data, 500).filter((sample) => !JSON.stringify(sample).includes("\u0085")) };
    const files = rendered(configWith({ apps: { a: { repository: "https://example.com", version: "1.10", values } } }));
    const folder = folderAt(tempDir("values"));
    folder.write(files);
    const built = await must("kustomize", ["build", "kubernetes/c/apps/a/a/app"], { cwd: folder.dir });
    // Read by Kubernetes' own parser, for which U+2028 is a line break.
    const { spec } = JSON.parse(await must("kubectl", ["label", "--local", "-f-", "a=b", "-ojson"], { input: built }));
    expect(spec.chart.spec.version).toBe("1.10");
    expect(spec.values).toEqual(values);
  });
});

test.each([{ a: "\u0085" }, { a: ["\u007F"] }, { "\uFFFE": 1 }, { "<<": { a: 1 } }])(
  "values that kustomize would change are refused: %j",
  (values) => {
    expect(faultsIn(configWith({ apps: { karpenter: { values } } }))).toMatchObject([
      { message: expect.stringContaining("kustomize") },
    ]);
  },
);

describe.skipIf(lacks("tofu"))("HCL", () => {
  test("evaluates to the same data, and is formatted", async () => {
    const samples = fc.sample(data, 500);
    const { value, dir } = await evaluate(aligned(hclValue(samples)).join("\n  "));
    expect(value).toEqual(samples);
    expect(await formatDiff(dir)).toBe("");
  });

  test("tags and labels reach the Terraform and the manifests as typed, or are refused", async () => {
    const [expressions, typed] = [[], []];
    let refused = 0;
    for (const [place, value] of fc.sample(fc.tuple(fc.constantFrom("tags", "labels"), text), 400)) {
      const own = { [place]: { typed: value } };
      const config = configWith({ nodeGroups: { system: own }, nodePools: { general: own } });
      if (faultsIn(config).length > 0) {
        refused++;
        continue;
      }
      const files = rendered(config);
      const [pool, nodeClass] = manifestsIn(files["kubernetes/c/apps/kube-system/karpenter/config/general.yaml"]);
      expect((place === "tags" ? nodeClass.spec.tags : pool.spec.template.metadata.labels).typed).toBe(value);
      expressions.push(/^ +typed = (.*)$/m.exec(files["terraform/c/eks.tf"])![1]);
      typed.push(value);
    }
    expect(Math.min(refused, typed.length)).toBeGreaterThan(20);
    expect((await evaluate(`[${expressions.join(", ")}]`)).value).toEqual(typed);
  });
});

test("no name leads to a file outside its cluster's folders", () => {
  const name = fc
    .array(fc.constantFrom("a", "b", "..", ".", "/", "\\", ".git", "~", "C:", "\0", " ", "-", "_"), { maxLength: 4 })
    .map((parts) => parts.join(""));
  const chart = { repository: "https://example.com", version: "1.0.0" };
  const places = [
    (typed: string) => configWith({}, typed),
    (typed: string) => configWith({ nodePools: { [typed]: {} } }),
    (typed: string) => configWith({ apps: { [typed]: chart } }),
    (typed: string) => configWith({ apps: { a: { ...chart, namespace: typed } } }),
    (typed: string) => configWith({ apps: { a: { ...chart, repository: `https://example.com/${typed}` } } }),
  ];
  fc.assert(
    fc.property(fc.constantFrom(...places), name, (place, typed) => {
      if (faultsIn(place(typed)).length > 0) return;
      expect(Object.keys(rendered(place(typed))).filter((path) => !isPlainPath(path))).toEqual([]);
    }),
    { numRuns: 300 },
  );
});
