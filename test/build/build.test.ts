import { createHash } from "node:crypto";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { writeYamlData } from "../../src/base/yaml-data";
import { build, type BuildResult } from "../../src/commands/build";
import { writeStream } from "../../src/commands/build/stream";
import { kubeObject } from "../../src/repository/flux/object";
import {
  bootstrapped,
  chartSpec,
  configMap,
  fluxKustomization,
  helmRelease,
  helmRepository,
  kustomization,
  localChartSpec,
  secret,
  treeOf,
  withApps,
  yaml,
} from "../flux/manifests";
import { startChartServer, type ChartServer } from "../support/chart-server";
import { tempRepo, type Files } from "../support/repo";
import { must } from "../support/run";
import { runOver, type TreeOptions } from "../support/runs";
import { lacks } from "../support/tools";

const chartWith = (templates: Record<string, string>): Files => ({
  "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
  ...Object.fromEntries(Object.entries(templates).map(([path, text]) => [`chart/${path}`, text])),
});
const template = (name: string, data: string, kind = "ConfigMap") =>
  `apiVersion: v1\nkind: ${kind}\nmetadata: { name: ${name}, namespace: apps }\ndata:\n${data.replace(/^/gm, "  ")}\n`;
const webRelease = (spec: object = {}) => helmRelease("web", { ...localChartSpec("./chart"), ...spec });

const PLAIN = withApps({
  "apps/all.yaml": yaml(configMap("settings", { mode: "fast" }), webRelease({ values: { answer: "no" } })),
  ...chartWith({
    "templates/map.yaml": template("web", "answer: {{ .Values.answer | quote }}"),
    "crds/widget.yaml":
      "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: widgets.example.com\n",
  }),
});

const buildOver = (files: Files, only: string[] = [], options: TreeOptions = {}) =>
  build(runOver(treeOf(files), options), { only });
const listIds = ({ objects }: BuildResult) => objects.map(({ object }) => kubeObject(object)?.id);
const listCodes = ({ skipped }: BuildResult) => skipped.map(({ name, code, failed }) => [name, code, failed]);
const readStream = (text: string) => parseAllDocuments(text, { version: "1.1" }).map((document) => document.toJS());

describe.skipIf(lacks("helm", "kustomize"))("build", () => {
  let server: ChartServer;
  beforeAll(async () => void (server = await startChartServer([{ name: "plain", version: "1.0.0" }])));
  afterAll(() => server.close());

  it("prints one stream, and says on stderr what it left out", async () => {
    const repo = tempRepo(PLAIN);
    const [text, json, offline] = await Promise.all(
      [[], ["--json"], ["--offline"]].map((flags) => repo.cli(["build", ...flags])),
    );
    const document: BuildResult = json!.json();
    expect([text!.code, text!.stderr, document.complete]).toEqual([0, "", true]);
    expect(readStream(text!.stdout)).toEqual(document.objects.map(({ object }) => object));
    expect(document.objects.at(-1)).toMatchObject({ cluster: "prod", kustomization: "apps", release: "web" });
    expect(offline).toMatchObject({ code: 0, stderr: expect.stringMatching(/HelmRelease\/apps\/web: --offline/) });
  });

  it("gives a release's objects as helm does", async () => {
    const args = ["template", "web", "chart", "-n", "apps", "--include-crds", "--set-string", "answer=no"];
    const helm = await must("helm", args, { cwd: tempRepo(PLAIN).dir });
    expect(readStream(writeStream((await buildOver(PLAIN, ["web"])).objects))).toEqual(readStream(helm));
  });

  it.skipIf(lacks("flux"))("gives a Kustomization's objects as flux does, but for its owner labels", async () => {
    const files = withApps(
      {
        "apps/kustomization.yaml": kustomization({ resources: ["a.yaml"], namePrefix: "my-" }),
        "apps/a.yaml": template("a", 'size: "is ${SIZE}"\nswitch: "on"'),
      },
      {
        targetNamespace: "web",
        commonMetadata: { labels: { team: "ml" } },
        postBuild: { substitute: { SIZE: "large" } },
        patches: [{ target: { kind: "ConfigMap" }, patch: '[{"op": "add", "path": "/data/more", "value": "1e3"}]' }],
      },
    );
    const args = ["apps", "--path", "apps", "--kustomization-file", "clusters/prod/apps.yaml", "--dry-run"];
    const options = { cwd: tempRepo(files).dir, env: { KUBECONFIG: "/dev/null" } };
    const flux = await must("flux", ["build", "kustomization", ...args], options);
    const expected = readStream(flux.replace(/^ +kustomize\.toolkit\.fluxcd\.io\/name.*\n/gm, "")).filter(Boolean);
    expect(expected).toHaveLength(1);
    expect(readStream(writeStream((await buildOver(files, ["apps"])).objects))).toEqual(expected);
  });

  it("narrows to a Kustomization with its releases, or to a cluster", async () => {
    const files = { ...PLAIN, ...bootstrapped("dev") };
    expect(listIds(await buildOver(files, ["Kustomization/apps"]))).toEqual([
      "ConfigMap/apps/settings",
      "HelmRelease/apps/web",
      "CustomResourceDefinition/widgets.example.com",
      "ConfigMap/apps/web",
    ]);
    const { objects } = await buildOver(files, [], { clusters: ["dev"] });
    expect(new Set(objects.map(({ cluster }) => cluster))).toEqual(new Set(["dev"]));
  });

  it("refuses a name that it does not know, with the nearest", async () => {
    const fix = (name: string) => ({ errors: [{ fix: `Did you mean "${name}"?` }] });
    await expect(buildOver(PLAIN, ["appz"])).rejects.toMatchObject(fix("apps"));
    await expect(buildOver(PLAIN, [], { clusters: ["prd"] })).rejects.toMatchObject(fix("prod"));
  });

  it("leaves out the crds folder of a release that skips it", async () => {
    const files = { ...PLAIN, "apps/all.yaml": yaml(webRelease({ install: { crds: "Skip" } })) };
    expect(listIds(await buildOver(files, ["web"]))).toEqual(["ConfigMap/apps/web"]);
  });

  it("names what it cannot build, and builds the rest", async () => {
    const releases = [
      helmRelease("good", chartSpec("plain", "1.0.0")),
      helmRelease("gone", chartSpec("plain", "9.0.0")),
    ];
    const files = withApps({
      "apps/all.yaml": yaml(helmRepository(server.url), ...releases),
      "clusters/prod/lost.yaml": yaml(fluxKustomization("lost", "./nowhere")),
    });
    const [all, good] = await Promise.all([buildOver(files), buildOver(files, ["good"])]);
    expect(listCodes(all)).toEqual([
      ["Kustomization/flux-system/lost", "missing-path", true],
      ["HelmRelease/apps/gone", "missing-chart", true],
    ]);
    expect([all.complete, listIds(all).at(-1)]).toEqual([false, "ConfigMap/apps/good"]);
    expect([good.complete, listIds(good)]).toEqual([true, ["ConfigMap/apps/good"]]);
  });

  it("prints nothing from which a secret can be recovered", async () => {
    const given = ["Vq7-from-values", "Zk3-from-variable", "Hw9-typed-inline", "Jx5-in-a-secret", "Rb2-misquoted"];
    const [fromValues, fromVariable, typed, stored, misquoted] = given as [string, string, string, string, string];
    const disguises = ["b64enc", "b32enc", "sha256sum", "upper", 'replace "-" "."', "trunc 7"];
    const lines = ["held", "variable", "password"].flatMap((key) =>
      disguises.map((disguise, index) => `v${index}-${key.at(0)}: {{ .Values.${key} | ${disguise} | quote }}`),
    );
    const release = webRelease({
      valuesFrom: [{ kind: "Secret", name: "values" }],
      values: { variable: "${HANDED}", password: typed },
    });
    const files = withApps(
      {
        "clusters/prod/variables.yaml": yaml(secret("variables", { HANDED: fromVariable }, "flux-system")),
        "clusters/prod/broken.yaml": yaml(fluxKustomization("broken", "./broken")),
        "broken/values.yaml": template("broken", `password: *${misquoted}`),
        "apps/all.yaml": yaml(
          release,
          secret("values", { "values.yaml": `held: ${fromValues}`, other: stored }),
          configMap("copy", { url: "x-${HANDED:0:7}", same: stored }),
        ),
        ...chartWith({
          "templates/map.yaml": template("web", [...lines, "public: shown"].join("\n")),
          "templates/secret.yaml": template("web", "key: {{ .Values.held | b64enc }}", "Secret"),
        }),
      },
      { postBuild: { substituteFrom: [{ kind: "Secret", name: "variables" }] } },
    );
    const result = await buildOver(files);
    const output = (JSON.stringify(result) + writeStream(result.objects)).toLowerCase();
    const traces = given.flatMap((text) => [
      text.slice(0, 4),
      text.slice(0, 4).replace("-", "."),
      Buffer.from(text).toString("base64").slice(0, 8),
      createHash("sha256").update(text).digest("hex").slice(0, 8),
    ]);
    expect(traces.filter((trace) => output.includes(trace.toLowerCase()))).toEqual([]);
    const { data } = result.objects.find(({ release, object }) => release && object.kind === "ConfigMap")!.object;
    expect(new Set(Object.values(data!))).toEqual(new Set(["(hidden)", "shown"]));
    expect(result.skipped).toMatchObject([{ name: "Kustomization/flux-system/broken" }]);
  });
});

describe.skipIf(lacks("kubectl"))("the YAML that build writes", () => {
  it("means the same to kubectl", async () => {
    const words = "y N on Off yes ~ null << = 0644 0o17 0X1F 0_b1 1_000 1e3 1_e3 .5 -.INF .NaN 1:30 2026-1-5".split(
      " ",
    );
    const unit = fc.constantFrom(..."01789_.-+eExXoObB: #'\"\n\t\r\\aé\x7f\x85\xa0\u2028\ufeff😀", "---", "\n  ");
    const texts = [...words, ...fc.sample(fc.string({ unit, maxLength: 6 }), { numRuns: 4000, seed: 1 })];
    const spec = { texts, keys: Object.fromEntries(texts.map((text) => [text, 1])), rest: [1.5, 1e21, -3, true, null] };
    const input = writeYamlData({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "a" }, spec });
    const args = ["label", "--local", "-f", "-", "-o", "json", "read=yes"];
    expect(JSON.parse(await must("kubectl", args, { input, env: { KUBECONFIG: "/dev/null" } })).spec).toEqual(spec);
  });
});
