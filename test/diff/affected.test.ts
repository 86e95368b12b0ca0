// A comparison builds as little as it can. Each case checks it against reading both trees in full.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { reviewChange } from "../../src/judge/review";
import { compareAppliedObjects } from "../../src/repository/change/held";
import {
  chartSpec,
  bootstrapped,
  clusterIn,
  configMap,
  fluxKustomization,
  helmRelease,
  helmRepository,
  kustomization,
  localChartSpec,
  treeOf,
  yaml,
} from "../flux/manifests";
import { versionsOf } from "../support/chart-archive";
import { startChartServer, type ChartServer } from "../support/chart-server";
import type { Files } from "../support/repo";
import { lacks } from "../support/tools";
import { runOver } from "../support/runs";

const labelling = (value: string) => ({
  target: { kind: "ConfigMap" },
  patch: JSON.stringify([{ op: "add", path: "/data/tier", value }]),
});

const TEMPLATE = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: own }\ndata: { size: {{ .Values.size }} }\n";

const repository = (url: string): Record<string, string> => ({
  ...(bootstrapped() as Record<string, string>),
  "clusters/prod/sources.yaml": yaml(fluxKustomization("sources", "./sources")),
  "clusters/prod/listed.yaml": yaml(fluxKustomization("listed", "./listed", { patches: [labelling("gold")] })),
  "clusters/prod/scanned.yaml": yaml(
    fluxKustomization("scanned", "./scanned", {
      postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "settings" }] },
    }),
  ),
  "sources/charts.yaml": yaml(helmRepository(`${url}/first`)),
  "sources/settings.yaml": yaml(configMap("settings", { WORD: "hello" }, "flux-system")),
  "sources/values.yaml": yaml(configMap("shared-values", { "values.yaml": "greeting: shared" })),
  "listed/kustomization.yaml": kustomization({ resources: ["one.yaml", "two.yaml", "inner", "overlay"] }),
  "listed/one.yaml": yaml(configMap("one", { size: "small" })),
  "listed/two.yaml": yaml(
    helmRelease("two", { ...chartSpec("app", "1.0.0"), valuesFrom: [{ kind: "ConfigMap", name: "shared-values" }] }),
  ),
  "listed/unlisted.yaml": yaml(configMap("unlisted", { size: "small" })),
  "listed/inner/kustomization.yaml": kustomization({
    resources: ["a.yaml", "b.yaml"],
    patches: [{ target: { name: "b" }, path: "patch.yaml" }],
  }),
  "listed/inner/a.yaml": yaml(configMap("a", { size: "small" })),
  "listed/inner/b.yaml": yaml(configMap("b", { size: "small" })),
  "listed/inner/patch.yaml": yaml(configMap("any", { size: "patched" })),
  "listed/overlay/kustomization.yaml": kustomization({
    namespace: "apps",
    namePrefix: "pre-",
    resources: ["../../base"],
    configMapGenerator: [{ name: "made", files: ["notes.txt"] }],
  }),
  "listed/overlay/notes.txt": "first",
  "base/kustomization.yaml": kustomization({ resources: ["release.yaml"] }),
  "base/release.yaml": yaml(helmRelease("based", chartSpec("app", "1.0.0"))),
  "scanned/release.yaml": yaml(helmRelease("three", { ...chartSpec("app", "1.0.0"), values: { greeting: "${WORD}" } })),
  "scanned/local.yaml": yaml(helmRelease("local", localChartSpec("./charts/own", { valuesFiles: ["sizes.yaml"] }))),
  "sizes.yaml": "size: small\n",
  "charts/own/Chart.yaml": "apiVersion: v2\nname: own\nversion: 0.1.0\n",
  "charts/own/templates/map.yaml": TEMPLATE,
});

type Edit = (files: Record<string, string>) => void;
const replace =
  (path: string, from: string, to: string): Edit =>
  (files) => {
    expect(files[path]).toContain(from);
    files[path] = files[path]!.replace(from, to);
  };
const remove =
  (path: string): Edit =>
  (files) =>
    void delete files[path];
const add =
  (path: string, text: string): Edit =>
  (files) =>
    void (files[path] = text);

const CASES: [string, Edit, releases: string[]][] = [
  ["a listed manifest", replace("listed/one.yaml", "small", "large"), []],
  ["a manifest under a patch", replace("listed/inner/a.yaml", "small", "large"), []],
  ["a patch file", replace("listed/inner/patch.yaml", "patched", "again"), []],
  ["a Flux Kustomization's patch", replace("clusters/prod/listed.yaml", "gold", "silver"), []],
  ["a generator's input", replace("listed/overlay/notes.txt", "first", "other"), []],
  ["an entry of a list", replace("listed/kustomization.yaml", "two.yaml", "unlisted.yaml"), ["two"]],
  ["a list that is removed", remove("listed/kustomization.yaml"), []],
  ["a list that is added", add("scanned/kustomization.yaml", kustomization({ resources: ["local.yaml"] })), ["three"]],
  ["a file in a scanned folder", remove("scanned/release.yaml"), ["three"]],
  ["a Flux Kustomization", remove("clusters/prod/scanned.yaml"), ["local", "three"]],
  ["a base", replace("base/release.yaml", "1.0.0", "1.1.0"), ["pre-based"]],
  ["variables in another Kustomization", replace("sources/settings.yaml", "hello", "goodbye"), ["three"]],
  ["values in another Kustomization", replace("sources/values.yaml", "greeting: shared", "greeting: new"), ["two"]],
  ["a source", replace("sources/charts.yaml", "/first", "/second"), ["pre-based", "three", "two"]],
  ["a chart in the repository", replace("charts/own/templates/map.yaml", "size:", "width:"), ["local"]],
  ["a values file", replace("sizes.yaml", "small", "large"), ["local"]],
  ["what .sourceignore lists", add(".sourceignore", "scanned/release.yaml\n"), ["three"]],
];

describe.skipIf(lacks("helm", "kustomize"))("a comparison finds all that follows from a change to", () => {
  let server: ChartServer;
  let other: ChartServer;
  let before: Files;
  let whole: Awaited<ReturnType<typeof clusterIn>>;
  beforeAll(async () => {
    server = await startChartServer(versionsOf("app", ["1.0.0", "1.1.0"]));
    other = await startChartServer([{ name: "app", version: "1.0.0", files: { "templates/map.yaml": TEMPLATE } }]);
    server.override(/^\/second\//, (request, response) =>
      response.writeHead(302, { location: other.url + request.url }).end(),
    );
    before = repository(server.url);
    whole = await clusterIn(before);
  });
  afterAll(() => Promise.all([server.close(), other.close()]));

  it.each(CASES)("%s", async (_name, edit, releases) => {
    const after = repository(server.url);
    edit(after);
    const [diff, read] = await Promise.all([
      reviewChange(runOver(treeOf(before)), runOver(treeOf(after))),
      clusterIn(after),
    ]);
    const expected = compareAppliedObjects(whole.objects, read.objects, read);
    expect(diff.skipped).toEqual([]);
    expect(diff.clusters[0]?.objects ?? []).toEqual(expected);
    expect(diff.releases.map(({ name }) => name)).toEqual(releases);
    expect(expected.length + releases.length).toBeGreaterThan(0);
  });
});
