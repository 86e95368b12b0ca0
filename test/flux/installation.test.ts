import { describe, expect, it } from "vitest";
import { declareCluster } from "../../src/repository/declared/cluster";
import type { Files } from "../support/repo";
import { must } from "../support/run";
import { repositoryOver } from "../support/runs";
import { lacks } from "../support/tools";
import { bootstrapped, fluxInstance, helmRelease, treeOf, yaml } from "./manifests";

function declareOnlyCluster(files: Files) {
  const repository = repositoryOver(treeOf(files));
  return declareCluster(repository, repository.clusters()[0]!);
}

describe("a cluster's Flux", () => {
  it.skipIf(lacks("flux"))("has the version that flux install writes, with or without its header", async () => {
    const components = await must("flux", ["install", "--export", "--components=source-controller"]);
    const installed = /\d+\.\d+\.\d+/.exec(await must("flux", ["--version"]))?.[0];
    for (const text of [components, components.replace(/^#.*\n/gm, "")]) {
      const files = { ...bootstrapped(), "clusters/prod/flux-system/gotk-components.yaml": text };
      expect((await declareOnlyCluster(files)).fluxVersion).toBe(installed);
    }
  });

  it.each([
    ["2.9.1", "2.9.1"],
    ["2.8.x", "2.8"],
    ["2.x", undefined],
    [">=2.7", undefined],
  ])("is %s in a FluxInstance, and so %s", async (version, known) => {
    const spec = { distribution: { version }, sync: { path: "clusters/prod" } };
    const release = helmRelease("flux-instance", { values: { instance: spec } });
    for (const object of [fluxInstance(spec), release])
      expect((await declareOnlyCluster({ "clusters/prod/flux.yaml": yaml(object) })).fluxVersion).toBe(known);
  });

  it("has the feature gates that a patch sets, and none from a comment", async () => {
    const patch = "# value: --feature-gates=Off=true\n- value: --feature-gates=UseHelm3Defaults=true,OOMWatch=false";
    const instance = fluxInstance({ sync: { path: "clusters/prod" }, kustomize: { patches: [{ patch }] } });
    const files = { "setup/flux.yaml": yaml(instance), "clusters/prod/empty.yaml": "" };
    expect((await declareOnlyCluster(files)).featureGates).toEqual({ UseHelm3Defaults: true, OOMWatch: false });
  });
});
