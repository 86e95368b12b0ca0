import { beforeAll, describe, expect, it } from "vitest";
import { isUndecided, planBump } from "../../src/commands/bump";
import { withoutUnmet } from "../../src/commands/bump/prerequisites";
import { config, holds, moduleCall, offers, usePublisher } from "../bump/fixtures";
import { bootstrapped, chartSpec, fluxKustomization, helmRelease, helmRepository } from "../flux/manifests";
import { kustomization, treeOf, withApps, yaml } from "../flux/manifests";
import type { Files } from "../support/repo";
import { runOver } from "../support/runs";
import { eksModule } from "./overlays";

const publisher = usePublisher();
const plan = (files: Files, only?: string[]) =>
  planBump(runOver(treeOf(files), { mirrors: publisher.mirrors() }), { only });
const listSkips = ({ skipped }) => skipped.map(({ file, reason }) => `${file}: ${reason}`);

beforeAll(() => {
  publisher.publish("app", ["1.0.0", "1.1.0", "1.2.0"]);
  publisher.publish("picky", ["1.0.0", "1.1.0"]);
  publisher.publish("picky", ["1.2.0"], { metadata: { kubeVersion: ">=1.30.0-0" } });
  publisher.publish("karpenter", ["1.0.14", "1.13.1"]);
  publisher.server().publishModule("terraform-aws-modules/eks/aws", ["21.18.0", "21.19.0"]);
});

const SOURCE = yaml(helmRepository("https://charts.example.com"));
const release = (chart = "app", version = "1.0.0") => yaml(helmRelease(chart, chartSpec(chart, version)));
const setVersion = (value: string) => yaml([{ op: "replace", path: "/spec/chart/spec/version", value }]);
const cluster = (files: Files, spec = {}) =>
  withApps({ "clusters/prod/source.yaml": SOURCE, "apps/app.yaml": release(), ...files }, spec);
const overlay = (fields: object) => ({
  "apps/kustomization.yaml": kustomization({ resources: ["app.yaml"], ...fields }),
});

describe("a patch that targets the namespace which its own kustomization sets", () => {
  const patches = [{ target: { kind: "HelmRelease", name: "app", namespace: "moved" }, patch: setVersion("1.1.0") }];

  it("is the pin under patchesJson6902, which runs after the namespace is set", async () => {
    const result = await plan(cluster(overlay({ namespace: "moved", patchesJson6902: patches })));
    expect(offers(result)).toEqual(["app 1.1.0 1.2.0"]);
    expect(listSkips(result)).toEqual([expect.stringMatching(/^apps\/app.yaml: .*kustomization.yaml:\d+ replaces it/)]);
  });

  it("is a skip under patches, which runs before", async () => {
    const result = await plan(cluster(overlay({ namespace: "moved", patches })));
    expect(offers(result)).toEqual(["app 1.0.0 1.2.0"]);
    expect(listSkips(result)).toEqual([expect.stringMatching(/^apps\/kustomization.yaml: the patch matches nothing/)]);
  });
});

describe("a version that changes no built object", () => {
  const deletion = { patch: yaml({ $patch: "delete", ...helmRelease("app", {}) }) };
  const targets = [{ select: { kind: "HelmRelease" }, fieldPaths: ["spec.chart.spec.version"] }];

  it.each<[string, Files]>([
    [".sourceignore", { ".sourceignore": "apps/app.yaml\n" }],
    [".sourceignore", { "apps/.sourceignore": "app.*\n" }],
    ["apps/kustomization.yaml does not lead to", overlay({ resources: [] })],
    [
      "does not lead to clusters/prod/apps.yaml",
      { "clusters/prod/kustomization.yaml": "resources: [flux-system/gotk-sync.yaml, source.yaml]" },
    ],
    ["takes it out", overlay({ patches: [deletion] })],
    ["`replacements`", overlay({ replacements: [{ source: { kind: "ConfigMap" }, targets }] })],
    ["kustomize cannot build it: apps/gone.yaml does not exist", overlay({ resources: ["app.yaml", "gone.yaml"] })],
  ])("is skipped, with a reason that says %j", async (reason, files) => {
    const { updates, skipped } = await plan(cluster(files));
    expect(updates).toEqual([]);
    expect(skipped).toMatchObject([{ name: "app", file: "apps/app.yaml" }]);
    expect(skipped[0].reason).toContain(reason);
  });

  it("keeps its pull request while the build is broken", async () => {
    const broken = await plan(cluster(overlay({ resources: ["app.yaml", "gone.yaml"] })));
    const garbled = await plan(cluster({ "apps/kustomization.yaml": "resources: [app.yaml\n" }));
    const unlisted = await plan(cluster(overlay({ resources: [] })));
    expect([broken, garbled, unlisted].map((one) => isUndecided(one, "gitops-init/app-1.x"))).toEqual([
      true,
      true,
      false,
    ]);
  });

  it("is not confused with a manifest that no root says anything about", async () => {
    const result = await plan(cluster({ "elsewhere/all.yaml": `${SOURCE}---\n${release("picky")}` }));
    expect(offers(result)).toEqual(["app 1.0.0 1.2.0", "picky 1.0.0 1.2.0"]);
  });

  it("is skipped in gitops.yaml too, when a patch replaces the generated one", async () => {
    const patches = [{ target: { kind: "HelmRelease" }, patch: setVersion("1.1.0") }];
    const result = await plan({
      ...config({ clusters: { a: { apps: { app: { version: "1.0.0" } } } } }),
      "kubernetes/a/all.yaml": `${SOURCE}---\n${release()}`,
      "kubernetes/a/kustomization.yaml": kustomization({ resources: ["all.yaml"], patches }),
    });
    expect(offers(result)).toEqual(["app 1.1.0 1.2.0"]);
    expect(result.skipped.map(({ file }) => file)).toEqual(["gitops.yaml", "kubernetes/a/all.yaml"]);
  });
});

describe("clusters on two Kubernetes versions", () => {
  const fleet = (text: string, folders: Record<string, string>): Files => ({
    "infra/prod/main.tf": eksModule("prod", "1.25"),
    "infra/staging/main.tf": eksModule("staging", "1.35"),
    ...Object.fromEntries(
      Object.entries(folders).flatMap(([name, folder]) => [
        ...Object.entries(bootstrapped(name)),
        [`clusters/${name}/apps.yaml`, yaml(fluxKustomization("apps", folder))],
        [`${folder}/all.yaml`, `${SOURCE}---\n${text}`],
      ]),
    ),
  });

  it("hold Karpenter only where the cluster is too old", async () => {
    const result = await plan(fleet(release("karpenter", "1.0.14"), { prod: "old", staging: "new" }));
    expect(result.updates.flatMap(({ pins }) => pins)).toMatchObject([{ file: "new/all.yaml", to: "1.13.1" }]);
    expect(result.held).toMatchObject([{ file: "old/all.yaml", reason: expect.stringContaining("runs 1.25") }]);
  });

  it("hold a chart that both run by the older one", async () => {
    const result = await plan(fleet(release("picky"), { prod: "apps", staging: "apps" }));
    expect(offers(result)).toEqual(["picky 1.0.0 1.1.0"]);
    expect(holds(result)).toEqual(["picky 1.2.0: it needs Kubernetes >=1.30.0-0, and the cluster runs 1.25"]);
  });
});

describe("a Karpenter that needs a newer module", () => {
  const files = cluster({
    "apps/app.yaml": release("karpenter", "1.0.14"),
    "infra/main.tf":
      eksModule("prod", "1.31").replace("21.19.0", "21.18.0") +
      moduleCall("k", "terraform-aws-modules/eks/aws//modules/karpenter", "21.18.0"),
  });
  const listWritable = async (only?: string[]) =>
    withoutUnmet((await plan(files, only)).updates.flatMap(({ pins }) => pins)).map(({ to }) => to);

  it("may be written only together with that module", async () => {
    expect(await listWritable()).toEqual(["1.13.1", "21.19.0", "21.19.0"]);
    expect(await listWritable(["karpenter"])).toEqual([]);
  });
});
