import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { configMap, fluxKustomization, secret, yaml } from "../flux/manifests";
import { startChartServer, type ChartServer } from "../support/chart-server";
import { lacks } from "../support/tools";
import { checkWith, found, lineOf, prod, release } from "./cluster";

const crd = (properties: object, rules: object[] = []) =>
  yaml({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: {
      ...{ group: "example.com", scope: "Cluster", names: { kind: "Widget", plural: "widgets" } },
      versions: [
        {
          ...{ name: "v1", served: true, storage: true },
          schema: {
            openAPIV3Schema: {
              type: "object",
              properties: { spec: { type: "object", properties, "x-kubernetes-validations": rules } },
            },
          },
        },
      ],
    },
  });
const size = { type: "integer" };
const RULES = [
  { rule: "!has(self.size) || self.size < 10", message: "size must stay below 10" },
  { rule: "self == oldSelf", message: "it is immutable" },
];
const APP = {
  "values.yaml": "greeting: hello\nsettings: { queue: a }\npodLabels: { a: b }\nextra: {}\npassedOn: { a: b }\n",
  "templates/map.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: app }
data:
  greeting: {{ required "a greeting is required" .Values.greeting }}
  queue: {{ .Values.settings.queue }}
  undocumented: "{{ .Values.undocumented }}"
  all: {{ toJson .Values.passedOn | quote }}
{{- if .Values.refuse }}{{ fail .Values.refuse }}{{ end }}
`,
};
const REPLACE = { upgrade: { crds: "CreateReplace" } };
const widget = (spec: object, apiVersion = "example.com/v1") => ({
  apiVersion,
  kind: "Widget",
  metadata: { name: "w" },
  spec,
});

describe.skipIf(lacks("helm", "kustomize"))("rules that read charts", () => {
  let server: ChartServer;
  beforeAll(async () => {
    server = await startChartServer([
      { name: "app", version: "1.0.0", files: APP },
      { name: "widgets", version: "1.0.0", files: { "crds/widget.yaml": crd({ size }, RULES) } },
      { name: "widgets", version: "2.0.0", files: { "crds/widget.yaml": crd({ size, colour: { type: "string" } }) } },
      { name: "widget-crds", version: "1.0.0", files: { "templates/widget.yaml": crd({ size }) } },
    ]);
  });
  afterAll(() => server.close());

  const ordered = (object: object, { version = "1.0.0", wait = true } = {}) =>
    prod(
      [
        fluxKustomization("chart", "./chart", { wait }),
        fluxKustomization("config", "./config", { dependsOn: [{ name: "chart" }] }),
      ],
      { "chart/release.yaml": yaml(release("widgets", REPLACE, version)), "config/widget.yaml": yaml(object) },
    );
  const postRendering = (name: string) => {
    const patches = [{ target: { kind: "ConfigMap", name }, patch: '[{"op":"add","path":"/data/x","value":"y"}]' }];
    return prod([release("app", { postRenderers: [{ kustomize: { patches } }] })]);
  };
  const app = (values: object) => prod([release("app", { values })]);

  it.each([
    ["error chart-missing", /version: 3.0.0/, /3\.0\.0/, prod([release("app", {}, "3.0.0")])],
    ["error chart-missing", /version/, /nothing/, prod([release("nothing")])],
    ["error render-failed", /values/, /a greeting is required/, app({ greeting: "" })],
    ["warning values-unknown", /queueName/, /Did you mean "settings.queue"/, app({ settings: { queueName: "b" } })],
    ["warning values-unknown", /queue/, /Did you mean "settings.queue"/, app({ queue: "b" })],
    [
      "warning duplicate-object",
      /spec/,
      /ConfigMap\/kube-system\/app/,
      prod([release("app"), release("app", {}, "1.0.0", "b")]),
    ],
    [
      "warning duplicate-object",
      /spec/,
      /both Kustomization/,
      prod([release("app"), configMap("app", {}, "kube-system")]),
    ],
    ["warning patch-unused", /name: abp/, /Did you mean "app"/, postRendering("abp")],
    ["warning crds-not-upgraded", /spec/, /widgets.example.com/, prod([release("widgets")])],
    ["error resource-invalid", /size: big/, /whole number/, ordered(widget({ size: "big" }))],
    ["error resource-invalid", /colour/, /not a known field.*widgets 1.0.0/s, ordered(widget({ colour: "red" }))],
    ["error resource-invalid", /spec/, /size must stay below 10/, ordered(widget({ size: 12 }))],
    ["error resource-invalid", /size: null/, /has no value/, ordered(widget({ size: null }))],
    ["error resource-invalid", /v1beta1/, /does not serve/, ordered(widget({}, "example.com/v1beta1"))],
    ["error resource-before-crd", /Widget/, /neither is ever applied/, prod([release("widgets", REPLACE), widget({})])],
    ["warning resource-before-crd", /Widget/, / Set `wait: true` on \S+chart\.$/, ordered(widget({}), { wait: false })],
  ])("gives %s at %s", async (expected, line, text, files) => {
    const result = await checkWith(server, files);
    expect(found(result)).toEqual([expected]);
    expect(lineOf(files, result.findings[0])).toMatch(line);
    expect(`${result.findings[0].message} ${result.findings[0].fix}`).toMatch(text);
  });

  it.each([
    [
      "free-form maps and keys that only a template names",
      app({ podLabels: { x: 1 }, extra: { x: 1 }, passedOn: { x: 1 }, undocumented: 1 }),
    ],
    ["one chart in two namespaces", prod([release("app"), release("app", { targetNamespace: "b" }, "1.0.0", "b")])],
    ["a post-renderer that finds its target", postRendering("app")],
    ["CRDs that Flux replaces", prod([release("widgets", REPLACE)])],
    ["CRDs that another release upgrades", prod([release("widgets"), release("widget-crds")])],
    ["a field that the pinned version has", ordered(widget({ colour: "red" }), { version: "2.0.0" })],
  ])("raises nothing for %s", async (_, files) => {
    const result = await checkWith(server, files);
    expect(found(result)).toEqual([]);
    expect(result.complete).toBe(true);
  });

  it("says which CEL rules it could not run", async () => {
    const result = await checkWith(server, ordered(widget({ size: 3 })));
    expect(found(result)).toEqual([]);
    expect(result.skipped.filter(({ reason }) => reason.includes("CEL"))).toEqual([
      {
        name: "CustomResourceDefinition/widgets.example.com",
        code: "crd-rule",
        reason: expect.stringContaining("self == oldSelf"),
      },
    ]);
  });

  it("keeps a Secret's data out of a chart's error", async () => {
    const values = secret("values", { "values.yaml": "refuse: hunter2-hunter2" }, "kube-system");
    const result = await checkWith(
      server,
      prod([values, release("app", { valuesFrom: [{ kind: "Secret", name: "values" }] })]),
    );
    expect(found(result)).toEqual(["error render-failed"]);
    expect(JSON.stringify(result)).not.toContain("hunter2");
  });
});
