import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { plain } from "../../src/base/terminal";
import { check } from "../../src/commands/check";
import { readQuotable } from "../../src/commands/check/excerpt";
import { checkText } from "../../src/commands/check/text";
import { diffDocument } from "../../src/commands/diff/document";
import { diffMarkdown } from "../../src/commands/diff/markdown";
import { diffText } from "../../src/commands/diff/text";
import { reviewChange } from "../../src/judge/review";
import { findCredentials } from "../../src/repository/flux/credentials";
import {
  configMap,
  fluxKustomization,
  helmRelease,
  localChartSpec,
  secret,
  treeOf,
  withApps,
  yaml,
} from "../flux/manifests";
import type { Files } from "../support/repo";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";

const PIPES = [
  ...[
    "quote",
    "squote",
    "toJson",
    "toPrettyJson",
    "toYaml",
    "urlquery",
    "b64enc",
    "b32enc",
    "upper",
    "sha256sum",
    "len",
  ],
  ...['replace "&" "and"', 'printf "%q"', 'printf "%x"', "trunc 6", "toJson | urlquery | b64enc", "toYaml | toJson"],
  'printf "user:%s@db" | b64enc',
  'toJson | printf "port: 80\\nlogin: %s\\nsize: 3\\n"',
];
const head = (name: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  colour: {{ .Values.colour }}\n`;
const SPELLING = `${head("web")}{{- range $at, $one := .Values.cases }}{{- range $key, $text := $one }}
${PIPES.map((pipe, index) => `  case-{{ $at }}-{{ len $key }}-${index}: {{ $text | ${pipe} | toString | toJson }}`).join("\n")}
{{- end }}{{- end }}
---
${head("web-{{ toJson .Values.cases | sha256sum | trunc 12 }}")}`;

const chart = (name: string, template: string, more: Files = {}): Files => ({
  [`charts/${name}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`,
  [`charts/${name}/templates/all.yaml`]: template,
  ...more,
});
const release = (name: string, spec: object) => helmRelease(name, { ...localChartSpec(`./charts/${name}`), ...spec });

async function printDiff(before: Files, after: Files) {
  const diff = await reviewChange(runOver(treeOf(before)), runOver(treeOf(after)));
  // A secret of several lines moves what follows it in its file, which tells nothing of its text.
  const data = JSON.stringify([diffDocument(diff), diff], (key, value: unknown) => (key === "at" ? undefined : value));
  return [diffText(diff, plain), diffMarkdown(diff), data].join("\n");
}

async function printCheck(files: Files) {
  const tree = treeOf(files);
  const result = await check(runOver(tree));
  return checkText(result, plain, (file) => readQuotable(tree, file)) + JSON.stringify(result);
}

/** Each secret goes in by every way: a values file, a target path, an inline key and a variable. */
function filesWith(secrets: string[], variable: string): Files {
  const spec = {
    values: {
      colour: "red",
      cases: { inline: { apiKey: secrets[0] }, variable: { text: "a-${LOGIN^^}-${LOGIN:2:6}" } },
    },
    valuesFrom: [
      { kind: "Secret", name: "values" },
      { kind: "Secret", name: "values", valuesKey: "one", targetPath: "cases.path.text", literal: true },
    ],
  };
  const cases = Object.fromEntries(secrets.map((text, index) => [`n${index}`, { text }]));
  const fixed = { "kustomize.toolkit.fluxcd.io/substitute": "disabled" };
  const values = secret("values", { "values.yaml": JSON.stringify({ cases }), one: secrets[1] });
  return withApps(
    {
      ...chart("web", SPELLING),
      ...chart(
        "failing",
        '{{ fail (printf "cannot use %s or %s" (toJson .Values.cases.n2.text | b32enc) (urlquery .Values.cases.inline.apiKey)) }}',
      ),
      "clusters/prod/variables.yaml": yaml(secret("variables", { LOGIN: variable }, "flux-system")),
      "apps/secret.yaml": yaml({ ...values, metadata: { ...values.metadata, annotations: fixed } }),
      "apps/plain.yaml": yaml(configMap("plain", { cut: "is ${LOGIN:1:7}, of ${#LOGIN}" })),
      "apps/inner.yaml": yaml(
        fluxKustomization("inner", "./inner", { postBuild: { substitute: { NAME: "x${LOGIN}" } } }),
      ),
      "inner/map.yaml": yaml(configMap("inner", { cut: "is ${NAME:1:7}" })),
      "apps/web.yaml": yaml(release("failing", spec), release("web", spec)),
    },
    { postBuild: { substituteFrom: [{ kind: "Secret", name: "variables" }] } },
  );
}

const sample = (seed: number) => {
  const text = fc.string({
    unit: fc.constantFrom(..."abcXYZ0189&<>!'\"\\ :#%,=/@é\n"),
    minLength: 8,
    maxLength: 50,
    size: "max",
  });
  const [variable = ""] = fc.sample(fc.stringMatching(/^[g-z&]{10,20}$/), { seed, numRuns: 1 });
  return filesWith(fc.sample(text, { seed, numRuns: 12, unbiased: true }), variable);
};

describe.skipIf(lacks("helm", "kustomize"))("secrets", () => {
  it("leave no trace: other secrets give the same reports", async () => {
    const empty = withApps({ "apps/other.yaml": yaml(configMap("other", {})) });
    const print = async (seed: number) => {
      const files = sample(seed);
      return Promise.all([printDiff(empty, files), printDiff(files, empty), printCheck(files)]);
    };
    const [first, second] = await Promise.all([print(1), print(2)]);
    expect(second.map((text) => text.split("\n"))).toEqual(first.map((text) => text.split("\n")));
    for (const part of [
      "colour: red",
      'login: "(hidden)"',
      "size: 3",
      "case-n11-4-0:",
      "ConfigMap/apps/web-(hidden)",
      "cut: is (hidden)",
    ])
      expect(first[0]).toContain(part);
    expect(first[2]).toContain("cannot use (hidden)");
  });

  const withPassword = (password: string, template: string, more: Files = {}) =>
    withApps({
      ...chart("web", head("web") + template, more),
      "apps/all.yaml": yaml(
        secret("values", { "values.yaml": yaml({ login: password, mode: "ha", on1: true }) }),
        release("web", { values: { colour: "red" }, valuesFrom: [{ kind: "Secret", name: "values" }] }),
      ),
    });
  const rotate = (template: string, more?: Files) =>
    printDiff(withPassword("Tr0ub4dor&3x", template, more), withPassword("!Tr0ub'4dor1", template, more));

  it("show as changed, in the branch that the real values pick, whatever the schema asks", async () => {
    const template =
      '{{- if and .Values.on1 (eq .Values.mode "ha") }}\n  url: db://{{ urlquery .Values.login }}@db\n{{- end }}';
    const schema = JSON.stringify({ properties: { login: { maxLength: 12 } } });
    const printed = await rotate(template, { "charts/web/values.schema.json": schema });
    expect(printed).toContain("+   url: db://(hidden, changed)@db");
    expect(printed).not.toContain("Tr0ub");
  });

  it("stay hidden when the chart refuses a stand-in", async () => {
    const printed = await rotate(
      '  json: {{ toJson .Values.login }}\n{{ if ne (len .Values.login) 12 }}{{ fail "12" }}{{ end }}',
    );
    expect(printed).toContain("~ ConfigMap/apps/web");
    expect(printed).toContain("refuses stand-ins");
    expect(printed).not.toContain("Tr0ub");
  });

  it("hide no error that only the real value causes", async () => {
    const template = '{{ if contains "&" .Values.login }}{{ fail (toJson .Values.login) }}{{ end }}';
    const printed = await printCheck(withPassword("Tr0ub4dor&3x", template));
    expect(printed).toMatch(/does not render \(see templates\/all.yaml\).*\[render-failed\]/);
    expect(printed).not.toContain("Tr0ub");
  });

  it("are not quoted by a parser that takes them for syntax", async () => {
    const signs = ["*Tr0ub", "|Tr0ub", "{{Tr0ub}}", "!!int Tr0ub", "@Tr0ub", "'Tr0ub'x", '"\\Tr0ub"'];
    const print = (written: string) =>
      printCheck(withApps({ "apps/map.yaml": `${yaml(configMap("map", { a: "b" }))}  password: ${written}\n` }));
    for (const printed of await Promise.all(signs.map(print))) {
      expect(printed).toContain("1 error");
      expect(printed).not.toContain("Tr0ub");
    }
  });

  it("are hidden in default values and in a ConfigMap of values", async () => {
    const files = (password: string) =>
      withApps({
        ...chart("web", `${head("web")}  all: {{ toJson .Values | b64enc }}`, {
          "charts/web/values.yaml": `token: ${password}a`,
        }),
        "apps/all.yaml": yaml(
          configMap("values", { "values.yaml": `colour: red\ndb: { password: ${password}b }\n` }),
          release("web", { valuesFrom: [{ kind: "ConfigMap", name: "values" }] }),
        ),
      });
    const printed = await printDiff(files("Tr0ub1"), files("Tr0ub2"));
    for (const part of ['token: "(hidden, changed)"', "password: (hidden, changed) }", "all: (hidden, changed)"])
      expect(printed).toContain(part);
    expect(printed).not.toContain("Tr0ub");
  });
});

it("tells credentials from names and settings", () => {
  const hidden = [
    "password",
    "adminPassword",
    "token",
    "secret",
    "apiKey",
    "API_KEY",
    "clientSecret",
    "secretAccessKey",
  ];
  const shown = [
    "existingSecret",
    "secretName",
    "passwordKey",
    "tokenExpirationSeconds",
    "imagePullSecrets",
    "maxTokens",
    "key",
  ];
  const values = Object.fromEntries([...hidden, ...shown].map((key) => [key, key]));
  const env = [{ name: "DB_PASSWORD", value: "env" }];
  expect(findCredentials({ values, env, other: { token: true, secret: { name: "a" } } })).toEqual([...hidden, "env"]);
});

it("quotes no line of a credential under a finding", () => {
  const tree = treeOf({
    "a.yaml": "size: 3\nprivateKey: |\n  first\n  second\nenv:\n  - name: TOKEN\n    value: third\n",
  });
  expect(readQuotable(tree, "a.yaml")).toBe("size: 3\n\n\n\nenv:\n  - name: TOKEN\n\n");
});
