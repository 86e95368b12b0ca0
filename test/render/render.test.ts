import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createRegistry } from "../../src/remote/registry";
import { renderReleases } from "../../src/repository/render";
import {
  chartSpec,
  clusterIn,
  helmRelease,
  helmRepository,
  localChartSpec,
  secret,
  treeOf,
  withApps,
  yaml,
} from "../flux/manifests";
import { packChart, versionsOf } from "../support/chart-archive";
import { startChartServer, type ChartServer } from "../support/chart-server";
import { reply } from "../support/http-server";
import type { Files } from "../support/repo";
import { lacks } from "../support/tools";
import { runOver } from "../support/runs";

const map = (name: string, data: string, annotations = "{}") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  annotations: ${annotations}\ndata: ${data}\n`;

const crd = (plural: string, kind: string, scope: string) => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ${plural}.example.com
spec:
  group: example.com
  scope: ${scope}
  names: { kind: ${kind}, plural: ${plural} }
`;

const FULL = {
  "values.yaml": "size: small\nflag: off\n",
  "values-large.yaml": "size: large\n",
  "crds/all.yaml": `${crd("widgets", "Widget", "Cluster")}---\n${crd("gadgets", "Gadget", "Namespaced")}`,
  "templates/crd.yaml": crd("gizmos", "Gizmo", "Namespaced"),
  "templates/widget.yaml": "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: one\n",
  "templates/hook.yaml": map("hook", "{}", '{ "helm.sh/hook": pre-upgrade }'),
  "templates/test.yaml": map("test", "{}", '{ "helm.sh/hook": test }'),
  "templates/main.yaml": map(
    "{{ .Release.Name }}",
    `
  size: {{ .Values.size | quote }}
  kube: {{ .Capabilities.KubeVersion.Minor | quote }}
  monitored: {{ .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" | quote }}
  {{- if .Values.refuse }}{{ fail (print "cannot use " .Values.refuse) }}{{ end }}`,
  ),
};

describe.skipIf(lacks("helm", "kustomize"))("rendering a release", () => {
  let server: ChartServer;
  beforeAll(async () => {
    server = await startChartServer([
      { name: "full", version: "1.0.0", files: FULL },
      ...versionsOf("plain", ["1.2.0", "1.10.0", "1.11.0-rc.1", "2.0.0"]),
    ]);
  });
  afterAll(() => server.close());

  async function renderAll(specs: object[], more: Files = {}) {
    const releases = specs.map((spec, index) => helmRelease(index === 0 ? "app" : `app${index}`, spec));
    const files = withApps({ "apps/all.yaml": yaml(helmRepository(server.url), ...releases), ...more });
    const [run, registry] = [runOver(treeOf(files)), createRegistry({ backoff: 1 })];
    return renderReleases({ ...run, remotes: { ...run.remotes, registry: () => registry } }, await clusterIn(files));
  }

  async function render(spec: object, more: Files = {}) {
    const [rendering] = await renderAll([spec], more);
    if (!rendering?.ok) throw new Error(rendering?.message);
    const valueOf = (id: string) => rendering.objects.find((object) => object.id === id)?.value;
    return { ...rendering, valueOf };
  }

  it("places objects, keeps hooks, leaves tests out and sets CRDs apart", async () => {
    const { objects, crds, chart } = await render({ ...chartSpec("full", "1.0.0"), targetNamespace: "web" });
    expect(Object.fromEntries(objects.map(({ id, hook }) => [id, hook]))).toEqual({
      "ConfigMap/web/web-app": false,
      "ConfigMap/web/hook": true,
      "Widget/one": false,
    });
    expect(Object.fromEntries(crds.map(({ name, fromCrdsFolder }) => [name, fromCrdsFolder]))).toEqual({
      "widgets.example.com": true,
      "gadgets.example.com": true,
      "gizmos.example.com": false,
    });
    expect(chart.defaults).toEqual({ size: "small", flag: false });
  });

  it("renders tests when Flux runs them", async () => {
    const { valueOf } = await render({ ...chartSpec("full", "1.0.0"), test: { enable: true } });
    expect(valueOf("ConfigMap/apps/test")).toBeDefined();
  });

  it("renders for the Terraform's Kubernetes version and the repository's APIs", async () => {
    const { valueOf } = await render(chartSpec("full", "1.0.0"), {
      "infra/main.tf": `module "eks" {\n  source = "terraform-aws-modules/eks/aws"\n  kubernetes_version = "1.30"\n}\n`,
      "apps/monitor.yaml": "apiVersion: monitoring.coreos.com/v1\nkind: PodMonitor\nmetadata: { name: pods }\n",
    });
    expect(valueOf("ConfigMap/apps/app")?.data).toMatchObject({ kube: "30", monitored: "true" });
  });

  it("takes the newest release in a range", async () => {
    const ranges = ["1.x", ">=1.0.0, <1.10.0", undefined, "~1.11.0-0", "^1.0.0, !=1.10.0"];
    const renderings = await renderAll(ranges.map((range) => chartSpec("plain", range)));
    const versions = renderings.map((rendering) => rendering.ok && rendering.chart.version);
    expect(versions).toEqual(["1.10.0", "1.2.0", "2.0.0", "1.11.0-rc.1", "1.2.0"]);
  });

  it("uses valuesFiles in place of the defaults", async () => {
    const { chart, valueOf } = await render(chartSpec("full", "1.0.0", { valuesFiles: ["values-large.yaml"] }));
    expect(chart.defaults).toEqual({ size: "large" });
    expect(valueOf("ConfigMap/apps/app")?.data).toMatchObject({ size: "large" });
  });

  it("applies post-renderers and common metadata to all but hooks", async () => {
    const patch = JSON.stringify([{ op: "add", path: "/data/patched", value: "yes" }]);
    const { valueOf } = await render({
      ...chartSpec("full", "1.0.0"),
      commonMetadata: { labels: { team: "ml" } },
      postRenderers: [{ kustomize: { patches: [{ target: { kind: "ConfigMap" }, patch }] } }],
    });
    expect(valueOf("ConfigMap/apps/app")).toMatchObject({
      metadata: { labels: { team: "ml" } },
      data: { patched: "yes" },
    });
    expect(valueOf("ConfigMap/apps/hook")?.data).toEqual({});
  });

  it("builds a chart in the repository with its vendored, local and remote dependencies", async () => {
    const dependencies = [
      { name: "plain", version: "1.x", repository: server.url, alias: "remote" },
      { name: "near", version: "0.1.0", repository: "file://../near" },
      { name: "packed", version: "1.0.0", repository: "https://unused.invalid" },
    ];
    const packed = packChart({ name: "packed", version: "1.0.0", files: { "templates/a.yaml": map("packed", "{}") } });
    const { chart, objects } = await render(localChartSpec("./charts/own"), {
      "charts/own/Chart.yaml": yaml({ apiVersion: "v2", name: "own", version: "0.3.0", dependencies }),
      "charts/own/charts/packed-1.0.0.tgz": packed,
      "charts/near/Chart.yaml": yaml({ apiVersion: "v2", name: "near", version: "0.1.0" }),
      "charts/near/templates/a.yaml": map("near", "{}"),
    });
    expect(objects.map(({ name }) => name).sort()).toEqual(["app", "near", "packed"]);
    expect(chart.subcharts.remote?.version).toBe("1.10.0");
  });

  it("names the cause of each failure, hides Secret data, and goes on", async () => {
    server.publish({ name: "broken", version: "1.0.0" });
    server.override(/broken-1/, reply(200, "not an archive"));
    const refusing = { ...chartSpec("full", "1.0.0"), valuesFrom: [{ kind: "Secret", name: "values" }] };
    const renderings = await renderAll(
      [refusing, chartSpec("full", "9.0.0"), chartSpec("broken", "1.0.0"), {}, chartSpec("plain", "2.0.0")],
      { "apps/secret.yaml": yaml(secret("values", { "values.yaml": "refuse: hunter2-hunter2" })) },
    );
    const causes = renderings.map((rendering) => rendering.ok || rendering.cause);
    expect(causes).toEqual(["template", "not-found", "download", "unresolved", true]);
    expect(renderings[0]).toMatchObject({
      file: "apps/all.yaml",
      message: expect.stringContaining("cannot use (hidden)"),
    });
  });

  it("says how to install helm when it is missing", async () => {
    const files = withApps({
      "apps/all.yaml": yaml(helmRepository(server.url), helmRelease("app", chartSpec("plain"))),
    });
    const rendering = renderReleases(runOver(treeOf(files), { env: { PATH: "" } }), await clusterIn(files));
    await expect(rendering).rejects.toThrow("helm is not installed");
  });
});
