import { describe, expect, it } from "vitest";
import type { Files } from "../support/repo";
import {
  bootstrapped,
  chartSpec,
  configMap,
  fluxKustomization,
  helmRelease,
  kustomization,
  treeOf,
  yaml,
} from "./manifests";
import { repositoryOver } from "../support/runs";

const findRoots = (files) =>
  repositoryOver(treeOf(files))
    .clusters()
    .map(({ root }) => root);

const MAP = yaml(configMap("map", {}));
const RELEASE = yaml(helmRelease("app", chartSpec("app")));
const applying = (...paths: string[]) => yaml(...paths.map((path, index) => fluxKustomization(`part${index}`, path)));
const instance = {
  apiVersion: "fluxcd.controlplane.io/v1",
  kind: "FluxInstance",
  metadata: { name: "flux" },
  spec: { sync: { path: "k8s/home" } },
};

describe("the roots of a repository", () => {
  it.each<[string, Files, Record<string, string>]>([
    ["bootstrapped clusters", { ...bootstrapped("a"), ...bootstrapped("b") }, { a: "clusters/a", b: "clusters/b" }],
    [
      "a cluster beside a bootstrapped one",
      { ...bootstrapped("a"), "clusters/b/apps.yaml": applying("./apps") },
      { a: "clusters/a", b: "clusters/b" },
    ],
    [
      "a generated cluster",
      { ".gitops/state.json": "{}", "kubernetes/dev/flux/kustomization.yaml": "" },
      { dev: "kubernetes/dev/flux" },
    ],
    ["the Flux Operator's path", { "flux.yaml": yaml(instance), "k8s/home/map.yaml": MAP }, { home: "k8s/home" }],
    [
      "Kustomizations that nothing applies",
      { "envs/lab/apps.yaml": applying("./apps"), "apps/inner.yaml": applying("./more"), "more/map.yaml": MAP },
      { lab: "envs/lab" },
    ],
    [
      "overlays of one base",
      {
        "base/kustomization.yaml": kustomization({ resources: ["release.yaml"] }),
        "base/release.yaml": RELEASE,
        "dev/kustomization.yaml": kustomization({ resources: ["../base"] }),
        "prod/kustomization.yaml": kustomization({ resources: ["../base"] }),
      },
      { dev: "dev", prod: "prod" },
    ],
    ["loose releases", { "release.yaml": RELEASE }, { cluster: "." }],
    ["nothing for Flux", { "map.yaml": MAP }, {}],
  ])("are found for %s", (_name, files, roots) => {
    expect(Object.fromEntries(findRoots(files).map(({ name, path }) => [name, path]))).toEqual(roots);
  });

  it("start below the top when a folder is a repository of its own", () => {
    const files = {
      "gitops/clusters/a/all.yaml": applying("./apps", "./infra"),
      "gitops/apps/map.yaml": MAP,
      "gitops/infra/map.yaml": MAP,
    };
    expect(findRoots(files)).toMatchObject([{ path: "gitops/clusters/a", top: "gitops" }]);
  });

  it("do not excuse paths that start at the file's own folder", () => {
    const files = {
      "clusters/a/all.yaml": applying("./apps", "./infra"),
      "clusters/a/apps/map.yaml": MAP,
      "clusters/a/infra/map.yaml": MAP,
    };
    expect(findRoots(files)).toMatchObject([{ top: "." }]);
  });
});
