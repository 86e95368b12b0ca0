import { describe, expect, it } from "vitest";
import { mergeMaps } from "../../src/base/data";
import { fluxKustomization, yaml } from "../flux/manifests";
import { lacks } from "../support/tools";
import { checkOffline, eksModule, found, lineOf, nodeClass, nodePool, prod, release } from "./cluster";

const TERRAFORM = `${eksModule({}, 'node_security_group_tags = { "karpenter.sh/discovery" = "prod" }')}
module "vpc" {
  source              = "terraform-aws-modules/vpc/aws"
  private_subnet_tags = { "karpenter.sh/discovery" = module.eks.cluster_name }
}
module "karpenter" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.19.0" # of the submodule

  cluster_name                  = module.eks.cluster_name
  node_iam_role_name            = "prod-nodes"
  node_iam_role_use_name_prefix = false
}
`;
const selector = (name: string) => [{ tags: { "karpenter.sh/discovery": name } }];

/** A sound setup, with changes. */
function setup({ version = "1.14.1", crdVersion = version, terraform = ["", ""], ...changes }: Record<string, never>) {
  const changed = (name: string, object: object) => mergeMaps(object as never, changes[name] ?? {});
  const values = { settings: { clusterName: "prod", interruptionQueue: "Karpenter-prod" } };
  const crds = release(
    "karpenter-crd",
    { values: { additionalAnnotations: { "helm.sh/resource-policy": "keep" } } },
    crdVersion,
  );
  Object.assign(crds.metadata, { annotations: { "kustomize.toolkit.fluxcd.io/prune": "disabled" } });
  const nodes = {
    role: "prod-nodes",
    subnetSelectorTerms: selector("prod"),
    securityGroupSelectorTerms: selector("prod"),
  };
  return prod(
    [
      changed("first", fluxKustomization("crds", "./crds", { wait: true, prune: true })),
      changed("second", fluxKustomization("karpenter", "./karpenter", { dependsOn: [{ name: "crds" }] })),
      changed("nodes", nodeClass("general", nodes)),
      changed("pool", nodePool("general", {})),
    ],
    {
      "crds/release.yaml": changes.crds === false ? "" : yaml(changed("crds", crds)),
      "karpenter/release.yaml": yaml(changed("karpenter", release("karpenter", { values }, version))),
      "terraform/main.tf": TERRAFORM.replace(terraform[0], terraform[1]),
    },
  );
}

const values = (more: object) => ({ spec: { values: more } });
const submodule = (version: string) => ['"21.19.0" #', `"${version}" #`];
const addons = (...names: string[]) => [
  "node_security_group_tags",
  `addons = { ${names.map((name) => `${name} = {}`).join(", ")} }\n  node_security_group_tags`,
];
const unassociated = ["  node_iam_role_name ", "  create_pod_identity_association = false\n  node_iam_role_name "];
const irsa = values({ serviceAccount: { annotations: { "eks.amazonaws.com/role-arn": "arn" } } });
const withClass = (name: string) => ({ pool: { spec: { template: { spec: { nodeClassRef: { name } } } } } });
const withGroup = (name: string) => ({
  nodes: { spec: { securityGroupSelectorTerms: [{ name }] } },
  terraform: [/$/, 'resource "aws_security_group" "efa" { name = "prod-efa" }'],
});
const noOrder = { second: { spec: { dependsOn: [] } } };
const afterCrds = (entry: object) => ({ spec: { dependsOn: [{ name: "karpenter-crd", ...entry }] } });

describe.skipIf(lacks("kustomize"))("Karpenter", () => {
  it.each([
    ["a sound setup", {}],
    ["CRDs that Flux replaces", { crds: false, karpenter: { spec: { upgrade: { crds: "CreateReplace" } } } }],
    [
      "a readyExpr on the chart's version",
      {
        ...noOrder,
        karpenter: afterCrds({ readyExpr: "dep.status.history[0].chartVersion == self.spec.chart.spec.version" }),
      },
    ],
    [
      "a health check in place of wait",
      {
        first: {
          spec: {
            wait: false,
            healthChecks: [{ kind: "HelmRelease", name: "karpenter-crd", namespace: "kube-system" }],
          },
        },
      },
    ],
    ["a module range that admits a new enough version", { terraform: submodule("~> 21.0") }],
    [
      "a queue whose name only a plan can tell",
      { terraform: ["  node_iam_role_name ", "  queue_name = data.a.b.c\n  node_iam_role_name "] },
    ],
    [
      "another service account with IRSA",
      { karpenter: values({ serviceAccount: { name: "x", annotations: { "eks.amazonaws.com/role-arn": "arn" } } }) },
    ],
    [
      "a second node role",
      { nodes: { spec: { role: "gpu" } }, terraform: [/$/, 'resource "aws_iam_role" "gpu" { name = "gpu" }'] },
    ],
    ["Pod Identity with its agent", { terraform: addons("vpc-cni", "eks-pod-identity-agent") }],
    ["IRSA without the agent", { terraform: addons("vpc-cni"), karpenter: irsa }],
    ["IRSA without an association", { terraform: unassociated, karpenter: irsa }],
    ["a security group of the Terraform's", withGroup("prod-efa")],
    ["a security group from elsewhere", withGroup("shared-database")],
    ["a release newer than our tables", { version: "1.99.0" }],
  ])("raises nothing for %s", async (_, changes) => {
    expect(found(await checkOffline(setup(changes)))).toEqual([]);
  });

  it.each([
    ["error karpenter-crd-missing", "name: karpenter", { crds: false }],
    ["error karpenter-crd-version", "version: 1.14.0", { crdVersion: "1.14.0" }],
    ["error karpenter-crd-order", "dependsOn:", { first: { spec: { wait: false } } }],
    ["error karpenter-crd-order", "dependsOn: []", { ...noOrder, karpenter: afterCrds({}) }],
    [
      "error karpenter-crd-order",
      "dependsOn:",
      { second: { spec: { dependsOn: [{ name: "crds", readyExpr: "true" }] } } },
    ],
    [
      "error karpenter-crd-unprotected",
      "additionalAnnotations: null",
      { crds: values({ additionalAnnotations: null }) },
    ],
    ["warning karpenter-crd-unprotected", "annotations: null", { crds: { metadata: { annotations: null } } }],
    [
      "warning karpenter-crd-unprotected",
      "remediation:",
      { crds: { spec: { install: { remediation: { retries: 3 } } } } },
    ],
    [
      "warning karpenter-terraform-mismatch",
      "interruptionQueue: null",
      { karpenter: values({ settings: { interruptionQueue: null } }) },
    ],
    ["error karpenter-class-missing", "name: generel", withClass("generel")],
    ["warning karpenter-class-missing", "name: other", withClass("other")],
    ["warning karpenter-credentials", "addons = { vpc-cni = {} }", { terraform: addons("vpc-cni") }],
    ["warning karpenter-credentials", "create_pod_identity_association = false", { terraform: unassociated }],
    ["warning karpenter-terraform-mismatch", "- name: prod-efs", withGroup("prod-efs")],
    ["error karpenter-kubernetes", "version: 1.8.8", { version: "1.8.8" }],
    ["error karpenter-bad-release", "version: 1.8.4", { version: "1.8.4", terraform: ['"1.35"', '"1.34"'] }],
    ["error karpenter-module-old", 'version = "21.18.0" # of the submodule', { terraform: submodule("21.18.0") }],
    ["error karpenter-module-old", 'version = "~> 20.37" # of the submodule', { terraform: submodule("~> 20.37") }],
    [
      "error karpenter-module-old",
      'version = ">= 21, < 21.19" # of the submodule',
      { terraform: submodule(">= 21, < 21.19") },
    ],
  ])("gives %s at `%s`", async (expected, line, changes) => {
    const files = setup(changes);
    const result = await checkOffline(files);
    expect(found(result)).toEqual([expected]);
    expect(lineOf(files, result.findings[0])).toBe(line);
  });

  it.each([
    [/^Set `wait: true` on \S+crds\.$/, { first: { spec: { wait: false } } }],
    [/^Make \S+karpenter depend on \S+crds,/, noOrder],
  ])("asks only for the link that is missing: %s", async (fix, changes) => {
    expect((await checkOffline(setup(changes))).findings.map((one) => one.fix)).toEqual([expect.stringMatching(fix)]);
  });

  it.each([
    [/clusterName is "dev", but the Terraform has "prod"/, { karpenter: values({ settings: { clusterName: "dev" } }) }],
    [
      /interruptionQueue is "prod", but .* "Karpenter-prod"/,
      { karpenter: values({ settings: { interruptionQueue: "prod" } }) },
    ],
    [/service account is "other"/, { karpenter: values({ serviceAccount: { name: "other" } }) }],
    [
      /namespace .* is "karpenter", but .* "kube-system"/,
      { karpenter: { spec: { targetNamespace: "karpenter", releaseName: "karpenter" } } },
    ],
    [/role of EC2NodeClass\/general is "other"/, { nodes: { spec: { role: "other" } } }],
    [/random ending/, { terraform: ["prefix = false", "prefix = true"] }],
    [/subnets tagged karpenter.sh\/discovery=dev/, { nodes: { spec: { subnetSelectorTerms: selector("dev") } } }],
    [/security groups .* gives none that tag/, { terraform: [/node_security_group_tags.*/, ""] }],
  ])("differs from the Terraform: %s", async (message, changes) => {
    const result = await checkOffline(setup(changes));
    expect(found(result)).toEqual(["error karpenter-terraform-mismatch"]);
    expect(result.findings[0].message).toMatch(message);
  });
});
