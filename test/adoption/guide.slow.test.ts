import { describe, expect, test } from "vitest";
import { eventually, KUBE_TOOLS } from "../support/kube";
import { lacksRealCharts, realChart } from "../support/real-charts";
import { lacks } from "../support/tools";
import { guideBlocks, reader } from "./guide";
import { runningCluster } from "./running-cluster";

const STEPS = {
  save: "Save what runs",
  giveCrds: "Give the CRDs to karpenter-crd",
  forgetCrdRelease: "Forget a CRD release with another name",
  to10: "From 0.37 to 1.0",
  to12: "From 1.0 or 1.1 to 1.2",
  removeController: "Remove a controller release with another name",
  removeEfa: "Remove an EFA release with another name",
};
const VALUES = ["--set", "settings.clusterName=research,logLevel=debug"];

test("every section of the adoption guide that has commands is one that these tests run", () => {
  expect([...guideBlocks("sh").keys()]).toEqual(Object.values(STEPS));
});

describe.skipIf(lacksRealCharts() || lacks("helm", ...KUBE_TOOLS))("the adoption guide", { timeout: 600_000 }, () => {
  test("takes Karpenter 0.37 to 1.2 by way of 1.0, and keeps its CRDs, objects and values", async () => {
    const { kube, helm, tryHelm, chart, ...cluster } = await runningCluster();
    const inNamespace = ["-n", "karpenter"];
    await helm(
      "install",
      "karpenter",
      await chart("karpenter", "0.37.0"),
      ...inNamespace,
      "--create-namespace",
      ...VALUES,
    );
    await cluster.addKarpenterObjects("v1beta1");
    const before = await cluster.identities();
    const guide = reader(kube, { NAMESPACE: "karpenter" });
    await guide.follow(STEPS.save);

    const unowned = await tryHelm("install", "karpenter-crd", await chart("karpenter-crd", "0.37.8"), ...inNamespace);
    expect(unowned.stderr).toContain("invalid ownership metadata");
    await guide.follow(STEPS.giveCrds);
    await guide.follow(STEPS.to10);
    const { spec } = await kube.get("crd/nodepools.karpenter.sh");
    expect(spec.conversion.webhook.clientConfig.service).toMatchObject({ name: "karpenter", namespace: "karpenter" });

    const tooEarly = await guide.attempt(STEPS.to12, (script) => script.replace("--timeout=10m", "--timeout=1s"));
    expect(tooEarly.stderr).toContain("timed out");
    expect(await cluster.releases()).toEqual([
      "karpenter/karpenter karpenter-1.0.14 deployed",
      "karpenter/karpenter-crd karpenter-crd-1.0.14 deployed",
    ]);

    await cluster.migrateStoredObjects();
    await guide.follow(STEPS.to12);
    expect(await cluster.releases()).toEqual([
      "karpenter/karpenter karpenter-1.2.8 deployed",
      "karpenter/karpenter-crd karpenter-crd-1.2.8 deployed",
    ]);
    expect(await helm("get", "values", "karpenter", ...inNamespace)).toContain("logLevel: debug");
    expect(await cluster.identities()).toEqual(before);

    await helm("uninstall", "karpenter-crd", ...inNamespace, "--wait");
    expect(await cluster.identities()).toEqual(before);
  });

  test("retires releases with other names, and keeps Karpenter's CRDs and objects", async () => {
    const { kube, helm, chart, ...cluster } = await runningCluster();
    const inNamespace = ["-n", "kube-system"];
    const efa = await realChart("https://aws.github.io/eks-charts", "aws-efa-k8s-device-plugin", "v0.5.30");
    await helm("install", "karpenter-crds", await chart("karpenter-crd", "1.14.1"), ...inNamespace);
    await helm("install", "autoscaler", await chart("karpenter", "1.14.1"), ...inNamespace, "--skip-crds", ...VALUES);
    await helm("install", "efa", efa, ...inNamespace);
    await cluster.addKarpenterObjects("v1");
    const before = await cluster.identities();

    const mistaken = reader(kube, { RELEASE: "karpenter-crds" });
    await mistaken.follow(STEPS.save);
    expect((await mistaken.attempt(STEPS.removeController)).code).toBe(1);

    const guide = reader(kube, { RELEASE: "autoscaler" });
    for (const step of [STEPS.save, STEPS.giveCrds, STEPS.forgetCrdRelease, STEPS.removeController, STEPS.removeEfa]) {
      await guide.follow(step);
    }
    expect(await cluster.releases()).toEqual([]);
    await eventually("the old pods to go", async () => (await kube.get("pods", "-A")).items.length === 0);

    // Flux's part, by hand. test/real-flux has Flux do it.
    await helm("install", "karpenter-crd", await chart("karpenter-crd", "1.14.1"), ...inNamespace);
    expect(await cluster.identities()).toEqual(before);
  });
});
