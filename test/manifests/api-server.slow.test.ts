import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { CONFIGS, terraformRoots } from "../generate/terraform-roots";
import { KUBE_TOOLS, type Kube } from "../support/kube";
import { joinSharedKube } from "../support/kube-shared";
import { lacksRealCharts, realChart } from "../support/real-charts";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { buildCluster, chartOf, clustersOf, generateSample, manifestsIn, type Manifest } from "./samples";

const DATA = process.env.GITOPS_TEST_DATA;
/** The training samples' own test installs these CRDs. */
const OF_OPTIONAL_APPS = /^(kueue\.x-k8s|external-secrets)\.io\//;
const skip = lacks("kustomize", "flux", "helm", ...KUBE_TOOLS) || (!DATA && lacksRealCharts());

/** Karpenter's and NFD's CRDs: saved ones, which need no network, or else those of the charts that we install. */
async function upstreamCrds(objects: Manifest[]) {
  if (DATA) return readdirSync(join(DATA, "crds")).map((file) => readFileSync(join(DATA, "crds", file), "utf8"));
  const releases = objects.filter(({ kind }) => kind === "HelmRelease");
  const charts = await Promise.all(releases.map((release) => realChart(...chartOf(release, objects))));
  return (await Promise.all(charts.map((chart) => must("helm", ["show", "crds", chart])))).filter(Boolean);
}

describe.skipIf(skip)("a strict dry run on a real API server", () => {
  let kube: Kube;
  let preset: Manifest[];
  const dryRun = (objects: Manifest[]) =>
    kube.apply(objects, "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-o", "name");

  beforeAll(async () => {
    kube = await joinSharedKube();
    preset = await buildCluster(await generateSample("gpu preset"), "research");
    const flux = manifestsIn(await must("flux", ["install", "--export"]));
    await kube.applyCrds(flux.filter(({ kind }) => ["CustomResourceDefinition", "Namespace"].includes(kind)));
    for (const crds of await upstreamCrds(preset)) await kube.applyCrds(crds);
  });

  test.each(CONFIGS)("accepts every object of %s", async (sample) => {
    const { repo } = await terraformRoots(sample);
    // The cluster `bare` has every app off, and so no objects.
    for (const cluster of clustersOf(repo).filter((key) => key !== "bare")) {
      const built = JSON.stringify(await buildCluster(repo, cluster)).replaceAll("${FILE_SYSTEM_ID}", "fs-0123");
      const objects = JSON.parse(built).filter(({ apiVersion }: Manifest) => !OF_OPTIONAL_APPS.test(apiVersion));
      const namespaces = objects.filter(({ kind }) => kind === "Namespace");
      if (namespaces.length > 0) await kube.apply(namespaces);
      expect((await dryRun(objects)).trim().split("\n")).toHaveLength(objects.length);
    }
  });

  test.each([
    "HelmRepository",
    "HelmRelease",
    "Kustomization",
    "NodePool",
    "EC2NodeClass",
    "NodeOverlay",
    "NodeFeatureRule",
  ])("would refuse an unknown field in a %s", async (kind) => {
    const object = preset.find((candidate) => candidate.kind === kind);
    await expect(dryRun([{ ...object, spec: { ...object.spec, mistyped: true } }])).rejects.toThrow(/spec\.mistyped/);
  });

  test("would refuse what only a CEL rule forbids", async () => {
    const nodeClass = structuredClone(preset.find(({ kind }) => kind === "EC2NodeClass"));
    nodeClass.spec.instanceProfile = "beside-the-role";
    await expect(dryRun([nodeClass])).rejects.toThrow(/exactly one of/);
  });
});
