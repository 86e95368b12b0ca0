// What a step between two valid states does, and what Flux leaves undone.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { plain } from "../../src/base/terminal";
import { diffDocument } from "../../src/commands/diff/document";
import { diffText } from "../../src/commands/diff/text";
import { reviewChange } from "../../src/judge/review";
import { CHARTS, eksModule, prod, release, TODAY, workload, workloadChart } from "../check/cluster";
import { configMap, fluxKustomization, helmRelease, helmRepository, localChartSpec } from "../flux/manifests";
import { chartSpec, source, treeOf, withApps, yaml } from "../flux/manifests";
import type { TestChart } from "../support/chart-archive";
import { startChartServer, type ChartServer } from "../support/chart-server";
import { tempRepo, type Files } from "../support/repo";
import { lacks } from "../support/tools";
import { runOver } from "../support/runs";

const crd = (version: string) =>
  yaml({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "nodepools.karpenter.sh" },
    spec: { group: "karpenter.sh", names: { kind: "NodePool" }, versions: [{ name: version, storage: true }] },
  });

const karpenter = (version: string): TestChart[] => {
  const shipped = crd(version.startsWith("0.") ? "v1beta1" : "v1");
  return [
    { name: "karpenter", version, files: { "crds/pools.yaml": shipped } },
    { name: "karpenter-crd", version, files: { "templates/pools.yaml": shipped } },
  ];
};

const agent = (version: string, types: string[]): TestChart => ({
  name: "agent",
  version,
  files: {
    "values.yaml": yaml({ app: "agent", types, zones: types.slice(0, 30).toSorted(), order: types.toSorted() }),
    "templates/agent.yaml": yaml(
      workload("DaemonSet", "agent", { containers: [{ name: "main", image: `agent:${version}` }] }),
    ).replaceAll("app: agent", "app: {{ .Values.app }}"),
  },
});

describe.skipIf(lacks("helm", "kustomize"))("a step", () => {
  let server: ChartServer;
  beforeAll(async () => {
    const types = Array.from({ length: 40 }, (_, index) => `type-${index}`);
    server = await startChartServer([
      ...["0.37.6", "1.8.6", "1.12.1"].flatMap(karpenter),
      agent("1.0.0", types),
      agent("1.1.0", types.toReversed()),
      workloadChart("efa-device-plugin", "DaemonSet", { tolerations: [{ key: "team", operator: "Exists" }] }),
    ]);
  });
  afterAll(() => server.close());

  function review(before: Files, after: Files) {
    const options = { mirrors: { [CHARTS]: server.url }, now: TODAY };
    return reviewChange(runOver(treeOf(before), options), runOver(treeOf(after), options));
  }
  const listRisks = async (before: Files, after: Files) =>
    (await review(before, after)).risks.map(({ severity, rule }) => `${severity} ${rule}`);
  const both = (version: string) => prod([release("karpenter", {}, version), release("karpenter-crd", {}, version)]);

  it("fails on a changed selector, in check --base too", async () => {
    const repo = tempRepo(prod([release("agent")]));
    repo.commit();
    repo.write(prod([release("agent", { values: { app: "x" } })]));
    const run = (...args: string[]) => repo.cli([...args, "--json", "--mirror", `${CHARTS}=${server.url}`]);
    const [diff, check] = await Promise.all([run("diff"), run("check", "--base", "HEAD")]);
    const finding = { rule: "immutable-field", severity: "error", cluster: "prod", file: "clusters/prod/objects.yaml" };
    expect([diff.code, diff.json().risks]).toMatchObject([0, [finding]]);
    expect([check.code, check.json().findings]).toMatchObject([1, [finding]]);
  });

  it("fails when a release's Kustomization is renamed, unless the old one does not prune", async () => {
    const named = (name: string, prune: boolean) =>
      prod([fluxKustomization(name, "./apps", { prune })], { "apps/agent.yaml": yaml(release("agent")) });
    expect(await listRisks(named("old", true), named("new", true))).toEqual(["error release-reinstalled"]);
    expect(await listRisks(named("old", false), named("new", true))).toEqual([]);
  });

  it("fails when Karpenter skips its stop and a stored version", async () => {
    expect(await listRisks(both("0.37.6"), both("1.12.1"))).toEqual(
      expect.arrayContaining(["error karpenter-stop-skipped", "error crd-version-dropped"]),
    );
  });

  it("warns that Karpenter 1.12 drifts nodes", async () => {
    expect((await review(both("1.8.6"), both("1.12.1"))).risks).toMatchObject([
      { rule: "karpenter-upgrade", message: expect.stringContaining("drifted") },
    ]);
  });

  it("fails when a chart of CRDs may not adopt them", async () => {
    const main = release("karpenter", {}, "1.8.6");
    const adding = (install: object) =>
      listRisks(prod([main]), prod([main, release("karpenter-crd", { install }, "1.8.6")]));
    expect(await adding({ disableTakeOwnership: true })).toContain("error object-not-adopted");
    expect(await adding({})).not.toContain("error object-not-adopted");
  });

  it("warns of preserved values, puts the image first, and gives an overridden list one line", async () => {
    const at = (version: string) =>
      prod([release("agent", { upgrade: { preserveValues: true }, values: { types: ["a"] } }, version)]);
    const result = await review(at("1.0.0"), at("1.1.0"));
    expect(result.risks).toMatchObject([{ rule: "values-preserved" }]);
    expect(result.images).toEqual([
      { cluster: "prod", object: expect.stringMatching(/^DaemonSet.*agent$/), from: "agent:1.0.0", to: "agent:1.1.0" },
    ]);
    expect(diffText(result, plain)).toMatch(
      /agent:1.0.0 → 1.1.0[^]*objects that Flux applies[^]*~ types: the same entries in another order {2}# overridden/,
    );
  });

  it("finds what a new taint does to a release that it does not touch", async () => {
    const tainted = (key: string) => {
      const hpc = {
        instance_types: ["c5n.18xlarge"],
        enable_efa_support: true,
        taints: [{ key, effect: "NO_SCHEDULE" }],
      };
      const groups = { system: { instance_types: ["m6i.large"] }, hpc };
      return prod([release("efa-device-plugin")], { "terraform/eks.tf": eksModule(groups) });
    };
    expect(await listRisks(tainted("team"), tainted("other"))).toEqual([
      "error plugin-missing",
      "warning placement-lost",
    ]);
  });

  it("finds the release that waits for one which is removed", async () => {
    const kept = {
      "apps/source.yaml": yaml(helmRepository(server.url)),
      "apps/b.yaml": yaml(release("efa-device-plugin", { dependsOn: [{ name: "agent" }] })),
    };
    expect(await listRisks(withApps({ ...kept, "apps/a.yaml": yaml(release("agent")) }), withApps(kept))).toEqual([
      "error dependency-missing",
    ]);
  });

  it.each([{ suspend: true }, { prune: false }])("leaves a removed object on the cluster under %j", async (spec) => {
    const kept = { "apps/kept.yaml": yaml(configMap("kept", {}), helmRepository(server.url)) };
    const result = await review(
      withApps({ ...kept, "apps/gone.yaml": yaml(release("agent")) }, spec),
      withApps(kept, spec),
    );
    expect(diffDocument(result)).toMatchObject({
      releases: [],
      clusters: [{ removed: [], stays: ["HelmRelease/kube-system/agent"] }],
    });
    expect(diffText(result, plain)).toContain("it stays on the cluster");
  });

  it.each([
    [{}, ["warning chart-not-rebuilt"]],
    [{ reconcileStrategy: "Revision" }, []],
  ])("tells whether Flux rebuilds a chart in git under %j", async (strategy, risks) => {
    const holding = (size: string) =>
      prod([helmRelease("own", localChartSpec("./charts/own", strategy))], {
        "charts/own/Chart.yaml": "apiVersion: v2\nname: own\nversion: 1.0.0\n",
        "charts/own/templates/map.yaml": yaml(configMap("own", { size })),
      });
    expect(await listRisks(holding("small"), holding("large"))).toEqual(risks);
  });

  it("names a changed manifest or chart that nothing leads to, but not one that only gained a comment", async () => {
    const holding = (size: string, comment: string) =>
      prod([], {
        "spare/map.yaml": yaml(configMap("map", { size })),
        "spare/same.yaml": comment + yaml(configMap("same", {})),
        "charts/idle/Chart.yaml": "apiVersion: v2\nname: idle\nversion: 1.0.0\n",
        "charts/idle/values.yaml": yaml({ size }),
        "mkdocs.yaml": yaml({ size }),
      });
    const result = await review(holding("small", ""), holding("large", "# A note.\n"));
    expect(result).toMatchObject({
      complete: false,
      skipped: ["charts/idle/values.yaml", "spare/map.yaml"].map((name) => ({ name, code: "not-reached" })),
    });
    expect(diffText(result, plain)).not.toContain("No changes.");
  });

  it("names a release whose chart is in a repository that cannot be read when that source moves", async () => {
    const at = (tag: string) =>
      prod([
        source("GitRepository", "upstream", { url: `https://${CHARTS}/not-git`, ref: { tag } }),
        release(
          "chart",
          chartSpec("./chart", undefined, {
            sourceRef: { kind: "GitRepository", name: "upstream", namespace: "flux-system" },
          }),
        ),
      ]);
    expect(await review(at("v1"), at("v2"))).toMatchObject({
      complete: false,
      skipped: [{ name: "prod: HelmRelease/kube-system/chart" }],
    });
  });

  it("refuses a cluster that neither state has", async () => {
    const run = { ...runOver(treeOf(prod([]))), clusters: ["prdo"] };
    await expect(reviewChange(run, run)).rejects.toThrow("prdo");
  });
});
