import { describe, expect, it } from "vitest";
import { renderRelease } from "../../src/repository/render";
import { clusterIn, helmRelease, localChartSpec, treeOf, withApps, yaml } from "../flux/manifests";
import type { Files } from "../support/repo";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";

const schemaOf = (value: object): Files => ({ "chart/values.schema.json": JSON.stringify({ properties: { value } }) });

async function render(template: string, chartFiles: Files = {}) {
  const values = { value: "${VALUE}", host: "web.${DOMAIN}" };
  const files = withApps(
    {
      "apps/web.yaml": yaml(helmRelease("web", { ...localChartSpec("./chart"), values })),
      "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
      "chart/templates/web.yaml": `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: web }\ndata: { shown: "${template} {{ .Values.host }}" }\n`,
      ...chartFiles,
    },
    { postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "made-elsewhere" }] } },
  );
  const cluster = await clusterIn(files);
  return renderRelease(runOver(treeOf(files)), cluster, cluster.releases[0]!);
}

describe.skipIf(lacks("helm", "kustomize"))("a variable that only the cluster knows", () => {
  const [SHOW, RANGE] = ["{{ .Values.value }}", "{{ range .Values.value }}{{ . }}{{ end }}"];

  it.each([
    ["stays where the chart takes text", SHOW, {}, "${VALUE} web.${DOMAIN}"],
    ["takes the chart's default", RANGE, { "chart/values.yaml": "value: [a, b]" }, "ab web.${DOMAIN}"],
    ["takes its schema's type", SHOW, schemaOf({ type: "integer", minimum: 2 }), "2 web.${DOMAIN}"],
    ["takes one of its schema's choices", SHOW, schemaOf({ enum: ["fast"] }), "fast web.stand-in"],
    ["becomes a word for a pattern", SHOW, schemaOf({ pattern: "^[a-z-]+$" }), "stand-in web.stand-in"],
    ["is left unset where the chart tells nothing", RANGE, {}, " web.${DOMAIN}"],
  ])("%s", async (_name, template, files, shown) => {
    expect(await render(template, files)).toMatchObject({ ok: true, objects: [{ value: { data: { shown } } }] });
  });

  it("is no proof of a fault when the chart refuses every stand-in", async () => {
    expect(await render(SHOW, schemaOf({ type: "string", pattern: "^arn:" }))).toMatchObject({
      ok: false,
      release: { partialValues: true },
      fix: expect.stringContaining("--var"),
    });
  });
});
