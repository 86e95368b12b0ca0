// Where `helm template` alone would differ from helm-controller on EKS.
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { allowsKubernetes, newestInRange } from "../../src/base/versions";
import { parseYaml } from "../../src/base/yaml";
import { listServedApis } from "../../src/model/facts/served-apis";
import { buildClusters } from "../../src/repository/built/cluster";
import type { FluxCluster } from "../../src/repository/flux/model";
import { renderReleases } from "../../src/repository/render";
import { eksModule } from "../check/cluster";
import {
  bootstrapped,
  chartSpec,
  helmRelease,
  helmRepository,
  localChartSpec,
  treeOf,
  withApps,
  yaml,
} from "../flux/manifests";
import { packChart, tarOf, versionsOf } from "../support/chart-archive";
import { startChartServer, type ChartServer } from "../support/chart-server";
import type { Files } from "../support/repo";
import { must } from "../support/run";
import { repositoryOver } from "../support/runs";
import { lacks } from "../support/tools";

const map = (data: string, metadata = "name: web") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { ${metadata} }\ndata:\n  ${data}\n`;
const hook = (data: string) => map(data, 'name: web, annotations: { "helm.sh/hook": pre-install }');
const EKS = { "infra/main.tf": eksModule({}) };

function withChart(template: string, spec: object = {}, metadata: object = {}): Files {
  return withApps({
    "apps/web.yaml": yaml(helmRelease("web", { ...localChartSpec("./chart"), ...spec })),
    "chart/Chart.yaml": yaml({ apiVersion: "v2", name: "web", version: "1.0.0", ...metadata }),
    "chart/templates/web.yaml": template,
  });
}

/** For each release of the cluster `prod`: its first object's data, or why it failed. */
async function renderData(files: Files, facts: Partial<FluxCluster> = {}) {
  const repository = repositoryOver(treeOf(files));
  const cluster = (await buildClusters(repository)).find(({ name }) => name === "prod")!;
  const renderings = await renderReleases(repository.run, { ...cluster, ...facts });
  return renderings.map((one) => (one.ok ? one.objects[0]?.value.data : one.message));
}

describe("a chart's kubeVersion", () => {
  it.each([
    [">=1.25.0", false],
    ["^1.25", false],
    ["1.35.x", false],
    [">=1.25.0 || >=1.40.0-0", false],
    [">=1.25.0-0", true],
    [">= 1.25-0", true],
    [">=1.35.4-0", true],
    [">=1.25.0-0 <1.37.0", true],
  ])("%s admits EKS 1.35: %s", (range, expected) => {
    expect([allowsKubernetes(range, "1.35", true), allowsKubernetes(range, "1.35")]).toEqual([expected, true]);
  });
});

it("reads versions with leading zeros in a range", () => {
  expect(newestInRange(["2025.12.01", "2026.01.05", "2026.02.01"], ">=2026.01.01 <2026.02.01")).toBe("2026.01.05");
});

it("knows when an API came and went", () => {
  const serves = (api: string) => ["1.24", "1.25", "1.29"].map((minor) => listServedApis(minor).includes(api));
  expect(serves("policy/v1beta1/PodSecurityPolicy")).toEqual([true, false, false]);
  expect(serves("flowcontrol.apiserver.k8s.io/v1")).toEqual([false, false, true]);
});

it.each([
  "*hunter2",
  "|hunter2",
  ">hunter2",
  "!hunter2!x y",
  "!<hunter2 y",
  '"\\Uhunter2x"',
  '"a" hunter2',
  "]hunter2",
])("does not quote the value %s when it is not valid YAML", (value) =>
  expect(() => parseYaml("a.yaml", `password: ${value}\n`)).toThrow(/^(?![^]*hunter2)(?:not valid|no anchor)/),
);

describe.skipIf(lacks("helm", "kustomize"))("a rendering", () => {
  let server: ChartServer;
  beforeAll(async () => void (server = await startChartServer()));
  afterAll(() => server.close());

  it("fails on EKS, and only there, when the chart admits no prerelease", async () => {
    const files = withChart(map("a: b"), {}, { kubeVersion: ">=1.25.0" });
    const beside = { ...bootstrapped("other"), "other/main.tf": eksModule({}).replace('"prod"', '"other"') };
    expect(await Promise.all([EKS, {}, beside].map((more) => renderData({ ...files, ...more })))).toEqual([
      [expect.stringMatching(/requires kubeVersion >=1.25.0.*-eks-/)],
      [{ a: "b" }],
      [{ a: "b" }],
    ]);
  });

  it("sees the version and the built-in kinds that EKS reports", async () => {
    const asks = ["batch/v1/CronJob", "v1/Pod", "batch/v1beta1/CronJob"].map(
      (api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`,
    );
    const template = map(`version: {{ .Capabilities.KubeVersion.Version }}\n  has: ${asks.join(" ")}`);
    const dropsSuffix = /^v(?:3\.(?:19|[2-9]\d)|4\.0)\./.test(await must("helm", ["version", "--short"]));
    const version = expect.stringMatching(dropsSuffix ? /^v1\.\d+\.0$/ : /^v1\.\d+\.0-eks-\w+$/);
    const files = { ...withChart(template, {}, { kubeVersion: ">=1.25.0-0" }), ...EKS };
    expect(await renderData(files)).toEqual([{ version, has: "true true false" }]);
  });

  it("fails on a duplicate key, but not in a hook that Flux leaves alone", async () => {
    const data = 'a: one\n  "a": two';
    const failure = [expect.stringContaining('web/templates/web.yaml gives ConfigMap/web the duplicate key "a"')];
    expect(await renderData(withChart(map(data)))).toEqual(failure);
    expect(await renderData(withChart(hook(data)), { fluxVersion: "2.9" })).toEqual(failure);
    expect(await renderData(withChart(hook(data)), { fluxVersion: "2.7" })).toEqual([{ a: "two" }]);
  });

  it.each([
    ["2.8", {}, "old"],
    ["2.9", {}, "new"],
    ["2.9", { postRenderStrategy: "nohooks" }, "old"],
    [undefined, { postRenderStrategy: "separate" }, "new"],
  ])("with Flux %s and %j has a hook that is %s", async (fluxVersion, spec, a) => {
    const patches = [{ target: { kind: "ConfigMap" }, patch: '[{"op": "add", "path": "/data/a", "value": "new"}]' }];
    const files = withChart(hook("a: old"), { postRenderers: [{ kustomize: { patches } }], ...spec });
    expect(await renderData(files, { fluxVersion })).toEqual([{ a }]);
  });

  it("takes the charts that Flux takes", async () => {
    const template = map("release: {{ .Chart.Version | quote }}");
    const ignoring = { ".helmignore": "templates/\n", "templates/a.yaml": template, "other.yaml": "a: b" };
    const linked = tarOf([
      { path: "linked/Chart.yaml", content: yaml({ apiVersion: "v2", name: "linked", version: "1.0.0" }) },
      { path: "linked/templates/a.yaml", content: map('release: "{{ .Files.Get "link" }}"') },
      { path: "linked/link", type: "SymbolicLink", linkpath: "Chart.yaml" },
    ]);
    server.publish({ name: "built", version: "1.0.0+up3", created: "2026-02-01T00:00:00Z" });
    server.publish({ name: "built", version: "1.0.0+up2", created: "2026-01-01T00:00:00Z" });
    for (const chart of versionsOf("dated", ["2026.01.05"])) server.publish(chart);
    server.publish({ name: "ignoring", version: "2.0.0", files: ignoring });
    server.publish({ name: "linked", version: "1.0.0" }, gzipSync(linked));
    const specs = [
      chartSpec("built", "1.0.0"),
      chartSpec("dated", "2026.01.05"),
      chartSpec("dated", "2026.x"),
      chartSpec("ignoring", "2.0.0", { valuesFiles: ["other.yaml"] }),
      localChartSpec("./packed/own-3.0.0.tgz"),
      localChartSpec("./parent"),
      chartSpec("linked", "1.0.0"),
    ];
    const dependencies = [{ name: "dated", version: "2026.01.05", repository: server.url }];
    const files = withApps({
      "apps/all.yaml": yaml(helmRepository(server.url), ...specs.map((spec, at) => helmRelease(`app${at}`, spec))),
      "packed/own-3.0.0.tgz": packChart({ name: "own", version: "3.0.0", files: ignoring }),
      "parent/Chart.yaml": yaml({ apiVersion: "v2", name: "parent", version: "1.0.0", dependencies }),
      "parent/.helmignore": "*.tgz\n",
    });
    const versions = ["1.0.0+up3", "2026.01.05", "2026.01.05", "2.0.0", "3.0.0", "2026.01.05", ""];
    expect(await renderData(files)).toMatchObject(versions.map((release) => ({ release })));
  });
});
