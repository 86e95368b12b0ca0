import { rootCertificates } from "node:tls";
import { onTestFinished } from "vitest";
import { eventually, startKube } from "../support/kube";
import { startStandIn } from "../support/kube-stand-in";
import { realChart } from "../support/real-charts";
import { must, run } from "../support/run";
import { KARPENTER_CHARTS } from "./guide";

const CRDS = ["nodepools.karpenter.sh", "nodeclaims.karpenter.sh", "ec2nodeclasses.karpenter.k8s.aws"];

/** A cluster as the guide's reader has it, for one test. */
export async function runningCluster() {
  const controllers = ["deployment", "replicaset", "daemonset", "garbagecollector"];
  const kube = await startKube({ controllers, scheduler: true });
  const standIn = await startStandIn(kube);
  onTestFinished(() => standIn.stop().then(kube.stop));
  await standIn.addNodes(
    ["a", "b", "c"].map((zone) => ({
      name: `core-${zone}`,
      labels: { "topology.kubernetes.io/zone": zone, "node.kubernetes.io/instance-type": "p4d.24xlarge" },
    })),
  );
  const helm = (...args: string[]) => must("helm", args, { env: kube.env });
  const setConversion = (crd: string, conversion: object) => {
    const patch = JSON.stringify([{ op: "replace", path: "/spec/conversion", value: conversion }]);
    return kube.kubectl(["patch", "crd", crd, "--type=json", "-p", patch]);
  };
  const merge = (crd: string, change: object, ...flags: string[]) =>
    kube.kubectl(["patch", "crd", crd, "--type=merge", "-p", JSON.stringify(change), ...flags]);

  return {
    kube,
    helm,
    tryHelm: (...args: string[]) => run("helm", args, { env: kube.env }),
    chart: (name: string, version: string) => realChart(KARPENTER_CHARTS, name, version),
    async releases() {
      const releases: Record<string, string>[] = JSON.parse(await helm("list", "-A", "-o", "json"));
      return releases.map(({ namespace, name, chart, status }) => `${namespace}/${name} ${chart} ${status}`).sort();
    },
    addKarpenterObjects: (version: "v1beta1" | "v1") =>
      eventually("Karpenter's kinds", () => kube.apply(karpenterObjects(version)), 30_000),
    /** Whatever is deleted and made again has another uid. */
    async identities() {
      const kinds = await kube.get("crd", ...CRDS);
      const objects = await kube.get(CRDS.join(","));
      return [...kinds.items, ...objects.items].map(({ kind, metadata }) => {
        return [kind, metadata.name, metadata.uid, metadata.deletionTimestamp];
      });
    },
    /** What Karpenter 1.0 does as it starts: it adds its CA to the CRDs, and stores every object again as v1. */
    async migrateStoredObjects() {
      for (const crd of CRDS) {
        const caBundle = Buffer.from(rootCertificates[0]!).toString("base64");
        await merge(
          crd,
          { spec: { conversion: { webhook: { clientConfig: { caBundle } } } } },
          "--field-manager=karpenter",
        );
        const { metadata, spec } = await kube.get("crd", crd, "--show-managed-fields");
        // No webhook answers here, so it is off meanwhile; the objects are valid in both versions.
        await setConversion(crd, { strategy: "None" });
        const rewrite = ["annotate", "--overwrite", "--all", crd.replace(".", ".v1beta1."), "example.com/stored=v1"];
        await eventually(crd, () => kube.kubectl(rewrite), 30_000);
        await merge(crd, { status: { storedVersions: ["v1"] } }, "--subresource=status");
        await setConversion(crd, spec.conversion);
        await merge(crd, { metadata: { managedFields: metadata.managedFields } });
      }
    },
  };
}

export function karpenterObjects(version: string) {
  const metadata = { name: "default" };
  const nodeClassRef = {
    name: "default",
    kind: "EC2NodeClass",
    ...(version === "v1" && { group: "karpenter.k8s.aws" }),
  };
  const requirements = [{ key: "kubernetes.io/arch", operator: "In", values: ["amd64"] }];
  const terms = [{ tags: { "karpenter.sh/discovery": "research" } }];
  return [
    {
      apiVersion: `karpenter.k8s.aws/${version}`,
      kind: "EC2NodeClass",
      metadata,
      spec: {
        role: "KarpenterNodeRole-research",
        amiFamily: "AL2023",
        amiSelectorTerms: [{ id: "ami-0123456789abcdef0" }],
        subnetSelectorTerms: terms,
        securityGroupSelectorTerms: terms,
      },
    },
    {
      apiVersion: `karpenter.sh/${version}`,
      kind: "NodePool",
      metadata,
      spec: {
        template: { spec: { nodeClassRef, requirements } },
        disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "5m" },
      },
    },
    { apiVersion: `karpenter.sh/${version}`, kind: "NodeClaim", metadata, spec: { nodeClassRef, requirements } },
  ];
}
