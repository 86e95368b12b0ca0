// A generated repository on Kubernetes 1.34, and one loopback server for all that it looks up.
import { beforeAll } from "vitest";
import { generate } from "../../src/commands/generate";
import { upgrade, type UpgradeOptions } from "../../src/commands/upgrade";
import { startRun, type RunOptions } from "../../src/model/run";
import { usePublisher } from "../bump/fixtures";
import { yaml } from "../flux/manifests";
import { tempRepo, type Repo } from "../support/repo";

export const NOW = new Date("2026-12-29");

const crd = (kind: string, plural: string, group: string) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.${group}`, annotations: { "helm.sh/resource-policy": "keep" } },
  spec: {
    group,
    scope: "Cluster",
    names: { kind, plural },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});

export const CONFIG = `apiVersion: gitops-init/v1
tool: x
defaults:
  region: us-west-2
  kubernetesVersion: "1.34" # for all
  apps:
    node-feature-discovery: false
    aws-efa-k8s-device-plugin: false
    karpenter: { repository: "https://charts.example.com", version: 1.8.6 }
  nodePools:
    general: { amiVersion: v20251112 }
clusters:
  dev:
    nodePools:
      general: { amiVersion: v20251112 }
`;

export function useUpgrades() {
  const publisher = usePublisher();
  beforeAll(() => {
    const versions = ["1.8.6", "1.9.0", "1.9.1", "1.12.2", "1.13.0", "1.14.1"];
    const crds = yaml(
      crd("NodePool", "nodepools", "karpenter.sh"),
      crd("EC2NodeClass", "ec2nodeclasses", "karpenter.k8s.aws"),
    );
    publisher.publish("karpenter", versions);
    publisher.publish("karpenter-crd", versions, { files: { "templates/crds.yaml": crds } });
    publisher.publish("web", ["1.0.0", "1.1.0"], { metadata: { kubeVersion: "<1.35.0-0" } });
    publisher.publish("web", ["1.2.0"], { metadata: { kubeVersion: ">=1.35.0-0" } });
    publisher.publish("web", ["2.0.0", "2.1.0"], { metadata: { kubeVersion: ">=1.34.0-0" } });
    publisher.publish("abandoned", ["1.0.0", "1.1.0"], { metadata: { kubeVersion: "<1.35.0-0" } });
    publisher.server().publishModule("terraform-aws-modules/eks/aws", ["21.18.0", "21.19.0", "21.20.0"]);
    const tags = ["v20251112", "v20260114", "v20260917"].map((name) => ({ name }));
    publisher.publishOnGitHub("amazon-eks-ami/tags", tags);
    const body = ["1.36.4", "1.35.9", "1.34.12"].map((kubelet) => `<td>${kubelet}-20260917</td>`).join("");
    publisher.publishOnGitHub("amazon-eks-ami/releases", [{ tag_name: "v20260917", body }]);
  });
  const runIn = ({ dir }: Repo, options: Partial<RunOptions> = {}) =>
    startRun({ root: dir, mirrors: publisher.mirrors(), now: NOW, ...options });
  return { publisher, runIn, upgradeIn: (repo: Repo, options?: UpgradeOptions) => upgrade(runIn(repo), options) };
}

export async function generated(config = CONFIG) {
  const repo = tempRepo({ "gitops.yaml": config });
  await generate(repo.dir);
  repo.commit();
  return repo;
}

export const listSteps = (steps) => steps.map(({ type, name, from, to }) => `${type} ${name} ${from} ${to}`);
