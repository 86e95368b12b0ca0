import { beforeAll, describe, expect, test } from "vitest";
import type { Repo } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { buildCluster, chartOf, clustersOf, generateSample, idOf, kustomize, manifestsIn, SAMPLES } from "./samples";
import type { Manifest } from "./samples";

describe.skipIf(lacks("kustomize", "flux")).each(SAMPLES)("%s, built with kustomize", (sample) => {
  let repo: Repo;
  const clusters = new Map<string, Manifest[]>();
  beforeAll(async () => {
    repo = await generateSample(sample);
    for (const cluster of clustersOf(repo)) clusters.set(cluster, await buildCluster(repo, cluster));
  });

  test("gives each object that is written exactly once, and no NCCL test", () => {
    for (const [cluster, objects] of clusters) {
      const written = repo
        .paths()
        .filter((path) => path.startsWith(`kubernetes/${cluster}/`) && /(?<!\/kustomization)\.yaml$/.test(path))
        .filter((path) => !path.startsWith(`kubernetes/${cluster}/tests/`))
        .flatMap((path) => manifestsIn(repo.read(path)));
      const built = objects.map(idOf).sort();
      expect(built).toContainEqual(expect.stringMatching(/^HelmRelease\/.*\/karpenter$/));
      expect(built).toEqual([...new Set(built)]);
      expect(built).toEqual(written.map(idOf).sort());
    }
  });

  test("refers to no namespace, source, dependency or node class that it lacks", () => {
    for (const objects of clusters.values()) {
      const ids = [...objects.map(idOf), "Namespace/kube-system", "Namespace/flux-system"];
      for (const object of objects) {
        const { kind, metadata, spec } = object;
        if (metadata.namespace) expect(ids).toContain(`Namespace/${metadata.namespace}`);
        if (kind === "HelmRelease") expect(chartOf(object, objects)[0]).toMatch(/^(https|oci):/);
        if (kind === "NodePool") expect(ids).toContain(`EC2NodeClass/${spec.template.spec.nodeClassRef.name}`);
        for (const { name, namespace = metadata.namespace } of spec?.dependsOn ?? []) {
          expect(ids).toContain(`${kind}/${namespace}/${name}`);
        }
      }
    }
  });

  test("still builds once bootstrap has written Flux's own manifests", async () => {
    const components = await must("flux", ["install", "--export"]);
    for (const cluster of clusters.keys()) {
      repo.write({ [`kubernetes/${cluster}/flux/flux-system/gotk-components.yaml`]: components });
      const built = await kustomize(repo, `kubernetes/${cluster}/flux`);
      expect(built.map(idOf)).toContain("Deployment/flux-system/helm-controller");
    }
  });
});
