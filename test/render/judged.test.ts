// What `check` makes of the cases in which it has to read a repository as Flux and AWS do.
import { describe, expect, it } from "vitest";
import { check } from "../../src/commands/check";
import { checkOffline, eksModule, prod, release } from "../check/cluster";
import { helmRelease, localChartSpec, treeOf, withApps, yaml } from "../flux/manifests";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";

const association = (namespace: string, account = '"karpenter"', cluster = "module.eks.cluster_name") => `
resource "aws_eks_pod_identity_association" "own" {
  cluster_name    = ${cluster}
  namespace       = ${namespace}
  service_account = ${account}
}`;
const IDENTITY_MODULE = `module "identity" {
  source       = "terraform-aws-modules/eks-pod-identity/aws"
  associations = { main = { namespace = "karpenter", service_account = "karpenter" } }
}`;

describe.skipIf(lacks("kustomize"))("Karpenter in a namespace of its own", () => {
  it.each([
    ["its own association", association('"karpenter"'), []],
    ["the Pod Identity module's", IDENTITY_MODULE, []],
    ["one that only a plan can tell", association("data.a.b.c"), []],
    ["a mistyped one", association('"karpentr"'), ["karpentr"]],
    ["another account's", association('"karpenter"', '"backup"'), ["kube-system"]],
    ["another cluster's", association('"karpenter"', '"karpenter"', '"other"'), ["kube-system"]],
  ])("is judged with %s", async (_name, more, wanted) => {
    const terraform = `${eksModule({})}
module "karpenter" {
  source       = "terraform-aws-modules/eks/aws//modules/karpenter"
  version      = "21.19.0"
  cluster_name = module.eks.cluster_name
}
${more}
`;
    const values = { settings: { clusterName: "prod", interruptionQueue: "Karpenter-prod" } };
    const karpenter = release(
      "karpenter",
      { targetNamespace: "karpenter", releaseName: "karpenter", values },
      "1.14.1",
    );
    const { findings } = await checkOffline(prod([karpenter], { "terraform/main.tf": terraform }));
    const mismatches = findings.filter(({ rule }) => rule === "karpenter-terraform-mismatch");
    expect(mismatches.map(({ message }) => /has "(.*)"/.exec(message)?.[1])).toEqual(wanted);
  });
});

describe.skipIf(lacks("helm", "kustomize"))("a post-renderer's patch for a hook", () => {
  it.each([
    ["nohooks", ["patch-unused"]],
    ["combined", []],
  ])("with %s gives %j", async (postRenderStrategy, rules) => {
    const patches = [{ target: { name: "hook" }, patch: '[{"op": "add", "path": "/data", "value": {}}]' }];
    const spec = { ...localChartSpec("./chart"), postRenderStrategy, postRenderers: [{ kustomize: { patches } }] };
    const metadata = { name: "hook", annotations: { "helm.sh/hook": "pre-install" } };
    const files = withApps({
      "apps/web.yaml": yaml(helmRelease("web", spec, "default")),
      "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
      "chart/templates/hook.yaml": yaml({ apiVersion: "v1", kind: "ConfigMap", metadata }),
    });
    const { findings } = await check(runOver(treeOf(files)));
    expect(findings.map(({ rule }) => rule).filter((rule) => rule === "patch-unused")).toEqual(rules);
  });
});
