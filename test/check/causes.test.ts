// One fault is one finding, and what Terraform brings beside Flux is no fault.
import { describe, expect, it } from "vitest";
import { yaml } from "../flux/manifests";
import { claim, inNamespace, object } from "../objects/objects";
import { ask, GPU, job, pod, service } from "../placement/pods";
import { startChartServer } from "../support/chart-server";
import { lacks } from "../support/tools";
import { checkOffline, checkWith, eksModule, found, nodeClass, prod, release } from "./cluster";

const crd = (group: string, kind: string, schema: object = { type: "object" }) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${kind.toLowerCase()}s.${group}`, {
    spec: { group, names: { kind }, scope: "Cluster", versions: [{ name: "v1", schema: { openAPIV3Schema: schema } }] },
  });
const SYSTEM = { system: { instance_types: ["m6i.xlarge"], desired_size: 1, max_size: 5 } };
const withTerraform = (objects: object[], more = "") => prod(objects, { "terraform/eks.tf": eksModule(SYSTEM) + more });
const callModule = (source: string, inputs = "") => `module "more" {\nsource = "${source}"\n${inputs}\n}\n`;
const blueprints = (inputs: string) => callModule("aws-ia/eks-blueprints-addons/aws", inputs);
const claims = ["a", "b"].map((namespace) => inNamespace(namespace, claim({ storageClassName: "gp2" })));

describe.skipIf(lacks("kustomize"))("one cause", () => {
  it("is one finding where old CRDs serve none of many objects", async () => {
    const objects = ["Widget", "Gadget"].flatMap((kind) => [
      crd("example.com", kind),
      ...["a", "b"].map((name) => object("example.com/v2", kind, name)),
    ]);
    const { findings } = await checkOffline(prod(objects));
    expect(findings).toMatchObject([
      {
        severity: "error",
        message: "the CRDs from clusters/prod/objects.yaml do not serve what objects here use: example.com/v2",
        fix: expect.stringMatching(/Widget\/a.*example\.com\/v1/),
      },
    ]);
  });

  it("is one finding for an alias of another family, a resource without a domain, and a missing driver", async () => {
    const spec = {
      type: "object",
      "x-kubernetes-preserve-unknown-fields": true,
      properties: { amiFamily: { type: "string" } },
      "x-kubernetes-validations": [{ rule: "self.amiFamily == 'AL2023'", message: "amiFamily must be 'AL2023'" }],
    };
    const objects = [
      crd("karpenter.k8s.aws", "EC2NodeClass", { type: "object", properties: { spec } }),
      nodeClass("main", { amiFamily: "Bottlerocket" }),
      pod("slip", { gpu: 1 }),
      ...claims,
    ];
    expect(found(await checkOffline(withTerraform(objects))).sort()).toEqual([
      "error node-ami",
      "error object-invalid",
      "warning storage-driver-missing",
    ]);
  });
});

describe.skipIf(lacks("kustomize"))("what Terraform brings beside Flux", () => {
  const manifest = (kind: string) =>
    `resource "kubectl_manifest" "it" {\nyaml_body = <<-YAML\nkind: ${kind}\nrole: \${var.role}\nYAML\n}\n`;

  it.each([
    [manifest("ConfigMap"), ["error workload-unschedulable"]],
    [manifest("NodePool"), []],
    [blueprints("enable_karpenter = true"), []],
    [callModule("cloudposse/eks-node-group/aws"), []],
    ['resource "awscc_sagemaker_cluster" "it" {}\n', []],
  ])("with %j, finds %j for a pod that fits no group", async (more, expected) => {
    expect(found(await checkOffline(withTerraform([pod("train", { [GPU]: 1 })], more)))).toEqual(expected);
  });

  it("names the node groups of another root module, which may take the pod", async () => {
    const groups = { "nodes/main.tf": 'resource "aws_eks_node_group" "gpu" { cluster_name = var.cluster }\n' };
    const { findings, skipped } = await checkOffline({ ...withTerraform([pod("train", { [GPU]: 1 })]), ...groups });
    expect(findings).toEqual([]);
    expect(skipped.map(({ reason }) => reason)).toContain("the cluster may have the node groups of nodes/");
  });

  it.each([
    [blueprints("enable_cluster_autoscaler = false"), ["warning storage-driver-missing", "warning workload-replicas"]],
    [blueprints("eks_addons = { aws-ebs-csi-driver = {} }"), ["warning workload-replicas"]],
    [blueprints("enable_cluster_autoscaler = true"), []],
  ])("with %j, finds %j for claims and for replicas that need more nodes", async (more, expected) => {
    const objects = [service("web", { cpu: 3 }, {}, { replicas: 3 }), ...claims];
    expect(found(await checkOffline(withTerraform(objects, more))).sort()).toEqual(expected);
  });
});

it.skipIf(lacks("kustomize"))("lets the runs of a sweep take turns, but not pods that talk to each other", async () => {
  const gpu = { instance_types: ["g6.xlarge"], ami_type: "AL2023_x86_64_NVIDIA", desired_size: 2, max_size: 2 };
  const size = { parallelism: 4, completions: 4, completionMode: "Indexed" };
  const jobs = [job("sweep", { [GPU]: 1 }, {}, size), job("ring", { [GPU]: 1 }, { subdomain: "ring" }, size)];
  const { say } = await ask({ gpu }, jobs, "", true);
  expect(say("sweep")).toMatch(/^warning workload-replicas/);
  expect(say("ring")).toMatch(/^error workload-replicas/);
});

describe.skipIf(lacks("helm", "kustomize"))("a chart's objects against the Terraform", () => {
  const labels = { app: "agent" };
  const container = { name: "main", image: "none", ports: [{ name: "hook", containerPort: "PORT" }] };
  const objects = [
    object("v1", "ServiceAccount", "agent"),
    object("v1", "Service", "agent", { spec: { selector: labels, ports: [{ port: 443, targetPort: "hook" }] } }),
    object("apps/v1", "Deployment", "agent", {
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [container] } },
      },
    }),
    object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "agent", {
      webhooks: [
        {
          name: "agent.example.com",
          sideEffects: "None",
          admissionReviewVersions: ["v1"],
          clientConfig: { service: { name: "agent", namespace: "kube-system" } },
        },
      ],
    }),
  ];
  const files = { "templates/all.yaml": yaml(...objects).replace("PORT", "{{ .Values.port }}") };
  const writeTerraform = (namespace: string) => `${eksModule(SYSTEM, "subnet_ids = var.subnets")}
resource "aws_eks_pod_identity_association" "it" {
  cluster_name = module.eks.cluster_name
  namespace = "${namespace}"
  service_account = "agent"
  role_arn = var.role
}
`;

  it.each([
    [
      "agents",
      15017,
      [/no service account agents\/agent, but it has kube-system\/agent/, /Configuration\/agent.*port 15017/],
    ],
    ["kube-system", 9443, []],
  ])("with an association in %s and a webhook on port %d", async (namespace, port, expected) => {
    const server = await startChartServer([{ name: "agent", version: "1.0.0", files }]);
    const repository = prod([release("agent", { values: { port } })], {
      "terraform/eks.tf": writeTerraform(namespace),
    });
    const { findings } = await checkWith(server, repository).finally(() => server.close());
    const messages = ["association-unbound", "cluster-network"].flatMap((rule) =>
      findings.flatMap((one) => (one.rule === rule ? one.message : [])),
    );
    expect(messages).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });
});
