import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { KUBE_TOOLS, startKube, type TestKube } from "../support/kube";
import { lacksRealCharts, mirrorLacks, realChart } from "../support/real-charts";
import { lacks } from "../support/tools";
import { ignoredValues, template } from "./chart-values";
import {
  buildCluster,
  chartOf,
  clustersOf,
  generateFrom,
  generateSample,
  manifestsIn,
  SAMPLES,
  TRAINING_SAMPLES,
} from "./samples";

const OLDEST = `
apiVersion: gitops-init/v1
clusters:
  oldest:
    region: ap-northeast-1
    kubernetesVersion: "1.32"
    nodeGroups:
      trainium: { instanceTypes: [trn1.32xlarge], efa: true, maxSize: 2, taints: ["team=ml:NoExecute"] }
      graphics: { instanceTypes: [g5.xlarge], amiFamily: bottlerocket, maxSize: 2 }
      inference: { instanceTypes: [g5.xlarge], maxSize: 2 }
    apps:
      karpenter: { version: 1.2.8 }
      node-feature-discovery: { version: 0.15.4 }
      neuron-device-plugin: { version: 1.0.0 }
`;

describe.skipIf(lacksRealCharts() || lacks("helm", "kustomize", ...KUBE_TOOLS))("the real charts", () => {
  const tried = new Set<string>();
  let kube: TestKube;
  // The shared server may hold newer CRDs, and would refuse those of an older chart.
  beforeAll(async () => void (kube = await startKube()));
  afterAll(() => kube.stop());

  const samples = SAMPLES.filter((sample) => !TRAINING_SAMPLES.includes(sample));
  test.each([...samples, "old chart versions"])("use each value of %s, and give valid objects", async (sample) => {
    const repo = await (SAMPLES.includes(sample) ? generateSample(sample) : generateFrom(OLDEST));
    for (const cluster of clustersOf(repo)) {
      const objects = await buildCluster(repo, cluster);
      const namespaces = objects.filter(({ kind }) => kind === "Namespace");
      if (namespaces.length > 0) await kube.apply(namespaces);
      for (const release of objects.filter(({ kind }) => kind === "HelmRelease")) {
        if (await mirrorLacks(...chartOf(release, objects))) continue;
        const [name, values] = [`${cluster}/${release.metadata.name}`, release.spec.values ?? {}];
        const chart = await realChart(...chartOf(release, objects));
        const { code, stdout, stderr } = await template(chart, release, values);
        expect(code, `${name}: ${stderr}`).toBe(0);
        expect.soft(await ignoredValues(chart, release, values, tried), name).toEqual([]);
        const flags = ["--dry-run=server", "--validate=strict", "--force-conflicts"];
        await kube.apply(manifestsIn(stdout), ...flags);
      }
    }
  });

  test("would show a value that a chart ignores", async () => {
    const chart = await realChart("oci://public.ecr.aws/karpenter", "karpenter", "1.14.1");
    const release = { metadata: { namespace: "kube-system" }, spec: { releaseName: "karpenter" } };
    const values = { settings: { clusterName: "research", interruptionQueueName: "research" } };
    expect(await ignoredValues(chart, release, values)).toEqual([".settings.interruptionQueueName"]);
  });
});
