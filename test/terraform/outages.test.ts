import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { existsIn, listInputNames } from "../../src/model/facts/eks-module";
import { checkOffline, lineOf, nodeClass, nodePool, prod, release } from "../check/cluster";
import { yaml } from "../flux/manifests";
import { rendered } from "../support/config";
import type { Files } from "../support/repo";
import { PROJECT } from "../support/run";
import { lacks, setting } from "../support/tools";
import { judgeFiles } from "./judge";

/** The one finding, as its severity and rule, words of its message or fix, and the start of its line. */
type Expected = [finding: string, words: string, line?: string];

async function expectFinding(files: Files, [finding, words, line]: Expected) {
  const { findings } = await judgeFiles(files);
  expect(findings.map(({ severity, rule, message, fix }) => `${severity} ${rule}: ${message} ${fix}`)).toEqual([
    expect.stringMatching(new RegExp(`^${finding}: .*${words}`)),
  ]);
  if (line) expect(lineOf(files, findings[0]).slice(0, line.length)).toBe(line);
}

const expectNothing = async (files: Files) => expect((await judgeFiles(files)).findings).toEqual([]);

const account = (namespace: string, name: string, role?: string) => ({
  apiVersion: "v1",
  kind: "ServiceAccount",
  metadata: {
    name,
    namespace,
    annotations: role ? { "eks.amazonaws.com/role-arn": `arn:aws:iam::111122223333:role/${role}` } : {},
  },
});

const associate = (
  namespace: string,
  name: string,
  role = "var.role",
) => `resource "aws_eks_pod_identity_association" "it" {
  cluster_name = module.eks.cluster_name
  namespace = "${namespace}"
  service_account = "${name}"
  role_arn = ${role}
}`;

const balancer = (values: object = {}) =>
  release("aws-load-balancer-controller", { values: { vpcId: "vpc-1", ...values } });

describe.skipIf(lacks("kustomize"))("a hand edit of the example", () => {
  const config = readFileSync(join(PROJECT, "gitops.yaml"), "utf8");
  const example: Record<string, string> = { ...rendered(config), "gitops.yaml": config };
  const [EKS, KARPENTER] = ["eks", "karpenter"].map((name) => `terraform/example/${name}.tf`);
  const POOL = Object.keys(example).find((path) => path.endsWith("/burst.yaml"));

  type Edit = [file: string, from: string | RegExp, to: string];
  function edit(edits: Edit[]) {
    const files = { ...example };
    for (const [file, from, to] of edits) {
      expect(files[file]).toMatch(from);
      files[file] = files[file].replace(from, to);
    }
    return files;
  }
  const inGroup = (line: string): Edit => [EKS, "p4d = {\n", `p4d = {\n${line}\n`];
  const apply = (object: object): Edit => [POOL, /$/, `---\n${yaml(object)}`];
  const add = (block: string): Edit => [EKS, /$/, `${block}\n`];
  const nameGroup = (length: number): Edit[] => [
    [EKS, "p4d = {", `${"g".repeat(length)} = {`],
    [EKS, /iam_role_name += "example-node-p4d"\n.*\n/, ""],
  ];
  const noCniRole: Edit = [EKS, /service_account_role_arn.*/, ""];
  const cniAssociation: Edit = [
    EKS,
    /service_account_role_arn.*/,
    'pod_identity_association = [{ role_arn = var.role, service_account = "aws-node" }]',
  ];
  const noAgent: Edit = [EKS, /eks-pod-identity-agent = \{[^}]*\}/, ""];
  const efaSwitch: Edit[] = [
    [EKS, /network_interfaces = \[[^\]]*\]/, "enable_efa_support = true"],
    [EKS, "create_placement_group = true", ""],
  ];
  const image = (type: string): Edit => [EKS, "AL2023_x86_64_NVIDIA", type];
  const balancerRole = add(associate("kube-system", "aws-load-balancer-controller"));
  const noSharedEgress: Edit = [EKS, /egress_self_all = \{[^}]*\}/, ""];

  it("starts without a finding", () => expectNothing(example));

  it.each<[string, Edit[], ...Expected]>([
    [
      "taint for taints",
      [[EKS, "taints = {", "taint = {"]],
      "error terraform-input",
      "Did you mean `taints`",
      "taint =",
    ],
    [
      "disk_size",
      [[EKS, /block_device_mappings = \{[^}]*\}\s*\}\s*\}/, "disk_size = 200"]],
      "error terraform-input",
      "no effect",
      "disk_size",
    ],
    [
      "a reserved label",
      [[EKS, "labels = {", 'labels = {\n"node-role.kubernetes.io/worker" = "true"']],
      "error node-label",
      "cannot join",
      '"node-role',
    ],
    ["a long name for a group", nameGroup(26), "error aws-name", "Terraform allows 38", "ggg"],
    [
      "a late CNI",
      [[EKS, /(vpc-cni = \{\n.*\n).*before_compute.*\n/, "$1"]],
      "error addon-order",
      "never become Ready",
      "vpc-cni",
    ],
    [
      "a CNI without a role",
      [noCniRole, [EKS, /cni_policy = false/g, "cni_policy = true"]],
      "error aws-credentials",
      "Karpenter's nodes.*never become Ready",
    ],
    [
      "a CNI without the agent",
      [cniAssociation, noAgent],
      "error karpenter-credentials",
      "vpc-cni would get AWS credentials",
      "addons",
    ],
    [
      "a CNI before the agent",
      [cniAssociation, [EKS, /before_compute += true/, ""]],
      "error addon-order",
      "eks-pod-identity-agent only after",
    ],
    [
      "a CNI role for another account",
      [["terraform/example/iam.tf", ":aws-node", ":cni"]],
      "error aws-credentials",
      "trusts only kube-system:cni",
    ],
    ["a controller without a role", [apply(balancer())], "error aws-credentials", "cannot reach instance metadata"],
    [
      "a controller without its VPC",
      [apply(balancer({ vpcId: undefined })), balancerRole],
      "error aws-credentials",
      "cannot find its VPC",
    ],
    [
      "an association in another namespace",
      [apply(account("ml", "trainer")), add(associate("default", "trainer"))],
      "error association-unbound",
      "it has ml/trainer",
      'namespace = "default"',
    ],
    [
      "another cluster's name",
      [apply(balancer({ clusterName: "dev" })), balancerRole],
      "error terraform-mismatch",
      'has "example"',
      "clusterName: dev",
    ],
    [
      "an image without a driver",
      [[EKS, "p4d.24xlarge", "p5.48xlarge"], image("AL2023_x86_64_STANDARD")],
      "error node-ami",
      "no driver",
      "ami_type",
    ],
    ["AL2 on 1.35", [[EKS, "AL2023_x86_64_STANDARD", "AL2_x86_64"]], "error node-ami", "ended at 1.32", "ami_type"],
    [
      "another family's image",
      [
        [
          POOL,
          /amiSelectorTerms:[^]*?alias.*/,
          "amiFamily: AL2023\n  amiSelectorTerms: [{ name: amazon-eks-gpu-node-1.32-* }]",
        ],
      ],
      "error node-ami",
      "an image of al2,",
      "amiFamily",
    ],
    [
      "a pool's image without a driver",
      [
        [
          POOL,
          /amiSelectorTerms:[^]*?alias.*/,
          "amiFamily: AL2023\n  amiSelectorTerms: [{ name: amazon-eks-node-al2023-x86_64-standard-1.35-* }]",
        ],
      ],
      "error node-ami",
      "no driver",
    ],
    [
      "a pool without interfaces",
      [[POOL, / {2}networkInterfaces:\n.*\n.*\n/, ""]],
      "warning node-efa",
      "labelled as having EFA",
      "vpc.amazonaws",
    ],
    [
      "a pool in another zone",
      [[POOL, "us-east-2b", "us-east-2d"]],
      "error node-zone",
      "no subnet in us-east-2d",
      "- us-east-2d",
    ],
    [
      "a named placement group",
      [...efaSwitch, inGroup('placement = { group_name = "mine" }')],
      "error node-efa",
      "placement group of its own",
      "placement",
    ],
    [
      "enable_efa_support on p6-b300",
      [...efaSwitch, [EKS, "p4d.24xlarge", "p6-b300.48xlarge"]],
      "error node-efa",
      "card 0",
      "enable_efa_support",
    ],
    [
      "a card too many",
      [[EKS, "network_card_index = 3", "network_card_index = 4"]],
      "error node-efa",
      "no network card 4",
    ],
    [
      "a pool's primary interface",
      [[POOL, "interfaceType: interface", "interfaceType: efa-only"]],
      "error node-efa",
      "needs an address",
    ],
    [
      "a group without egress",
      [noSharedEgress, [EKS, /security_group_egress_rules = \{\n.*\n.*\}/, ""]],
      "error node-efa",
      'group "p4d".*egress rule',
    ],
    [
      "a pool without egress",
      [noSharedEgress, [POOL, "    - name: example-efa-burst\n", ""]],
      "error node-efa",
      'pool "burst".*egress rule',
    ],
    [
      "subnets without a way out",
      [[EKS, '[local.private_subnets["us-east-2b"]]', "[module.vpc.intra_subnets[1]]"]],
      "error cluster-network",
      "intra subnets",
    ],
  ])("is found: %s", (_, edits, ...expected) => expectFinding(edit(edits), expected));

  it.each<[string, Edit[]]>([
    ["a label of the user's own", [[EKS, "labels = {", 'labels = {\n"example.com/worker" = "true"']]],
    ["a name that just fits", nameGroup(22)],
    [
      "a CNI on the nodes' roles",
      [
        noCniRole,
        [EKS, /cni_policy = false/g, "cni_policy = true"],
        [KARPENTER, "cni_policy = false", "cni_policy = true"],
      ],
    ],
    ["a CNI on Pod Identity", [cniAssociation]],
    ["a controller with an association", [apply(balancer({ clusterName: "example" })), balancerRole]],
    ["a controller with IRSA", [apply(balancer({ serviceAccount: account("a", "a", "elsewhere").metadata }))]],
    ["an association in its namespace", [apply(account("ml", "trainer")), add(associate("ml", "trainer"))]],
    ["an association for an account from elsewhere", [add(associate("ml", "trainer"))]],
    ["a standard image with the GPU Operator", [image("AL2023_x86_64_STANDARD"), apply(release("gpu-operator"))]],
    ["AL2 on 1.32", [[EKS, '"AL2023_x86_64_STANDARD"', '"AL2_x86_64"\nkubernetes_version = "1.32"']]],
    [
      "its own family's image",
      [
        [
          POOL,
          /amiSelectorTerms:[^]*?alias.*/,
          "amiFamily: AL2023\n  amiSelectorTerms: [{ name: amazon-eks-node-al2023-x86_64-nvidia-1.35-* }]",
        ],
      ],
    ],
    ["enable_efa_support", [...efaSwitch, noSharedEgress]],
    [
      "a named placement group with written interfaces",
      [[EKS, "create_placement_group = true", 'placement = { group_name = "mine" }']],
    ],
  ])("is accepted: %s", (_, edits) => expectNothing(edit(edits)));
});

interface Parts {
  version?: "20.37.2" | "21.19.0" | "~> 21.0";
  name?: string;
  region?: string;
  eks?: string;
  group?: string;
  addons?: string;
  more?: string;
  objects?: object[];
}

function writeByHand({
  version = "21.19.0",
  name = "prod",
  region = "us-west-2",
  eks,
  group,
  addons,
  more,
  objects = [],
}: Parts) {
  const old = version.startsWith("20") ? "cluster_" : "";
  return prod(objects, {
    "terraform/main.tf": `provider "aws" { region = "${region}" }
data "aws_availability_zones" "all" {}
module "vpc" {
  source = "terraform-aws-modules/vpc/aws"
  cidr = "10.0.0.0/16"
  azs = slice(data.aws_availability_zones.all.names, 0, 2)
  private_subnets = [for index in range(2) : cidrsubnet("10.0.0.0/16", 4, index)]
  public_subnets = ["10.0.48.0/24"]
  enable_nat_gateway = true
}
module "eks" {
  source = "terraform-aws-modules/eks/aws"
  version = "${version}"
  ${old}name = "${name}"
  ${old || "kubernetes_"}version = "1.35"
  vpc_id = module.vpc.vpc_id
  subnet_ids = module.vpc.private_subnets
  enable_cluster_creator_admin_permissions = true
  ${old}addons = {
    coredns = {}
    kube-proxy = {}
    eks-pod-identity-agent = {}
    vpc-cni = ${old ? "{}" : "{ before_compute = true }"}
    ${addons ?? ""}
  }
  eks_managed_node_groups = {
    main = {
      ${group ?? ""}
    }
  }
  ${eks ?? ""}
}
${more ?? ""}
`,
  });
}

describe.skipIf(lacks("kustomize"))("Terraform that is written by hand", () => {
  const V20 = "20.37.2";
  const karpenter = (inputs = "") => `module "karpenter" {
  source = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.19.0"
  cluster_name = module.eks.cluster_name
  node_iam_role_use_name_prefix = false
  ${inputs}
}`;
  const tokyo = { name: "production", region: "ap-northeast-1" };
  const ebs = "aws-ebs-csi-driver = {}";
  const efa = 'instance_types = ["c5n.18xlarge"]\nenable_efa_support = true\n';
  const oneZone = `${efa}subnet_ids = [module.vpc.private_subnets[0]]`;
  const irsa = `module "irsa" {
  source = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  role_name = "trainer"
  oidc_providers = { main = { provider_arn = module.eks.oidc_provider_arn, namespace_service_accounts = ["ml:train*"] } }
}`;
  const entry = (fields: string) => `access_entries = { a = { ${fields} } }`;
  const openPort = (port: number) =>
    `node_security_group_additional_rules = { a = { from_port = ${port}, to_port = ${port}, protocol = "tcp", type = "ingress", source_cluster_security_group = true } }`;
  const webhook = (targetPort: number) => [
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "hook", namespace: "a" },
      spec: { ports: [{ port: 443, targetPort }] },
    },
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: "hook" },
      webhooks: [{ clientConfig: { service: { name: "hook", namespace: "a" } } }],
    },
  ];
  const disk = (device: string) =>
    `block_device_mappings = { a = { device_name = "${device}", ebs = { volume_size = 100 } } }`;
  const inClass = (spec: object) => [nodePool("p", {}), nodeClass("p", spec)];

  it.each<[Parts, ...Expected]>([
    [{ ...tokyo, more: karpenter() }, "error terraform-input", "at least 6147 characters"],
    [
      { eks: "cluster_endpoint_public_access = true" },
      "error terraform-input",
      "Did you mean `endpoint_public_access`",
      "cluster_endpoint",
    ],
    [
      { version: V20, eks: "endpoint_public_access = true" },
      "error terraform-input",
      "`cluster_endpoint_public_access`",
    ],
    [{ eks: "eks_managed_node_group_defaults = {}" }, "error terraform-input", "Version 21 of the module dropped it"],
    [
      { version: V20, eks: "eks_managed_node_group_defaults = { desired_capacity = 2 }" },
      "error terraform-input",
      "`desired_size`",
    ],
    [{ group: 'note = "mine"' }, "warning terraform-input", "drops note"],
    [{ group: 'taints = [{ key = "a", effect = "NO_SCHEDULE" }]' }, "error terraform-input", "only as a map"],
    [
      { version: V20, group: 'taints = [{ key = "a", effect = "NoSchedule" }]' },
      "error terraform-input",
      '"NO_SCHEDULE"',
    ],
    [{ group: 'taints = { a = { key = "a" } }' }, "error terraform-input", "needs effect"],
    [{ group: 'remote_access = { ec2_ssh_key = "a" }' }, "error terraform-input", "refused by EKS"],
    [{ group: 'launch_template_id = "lt-1"' }, "error terraform-input", "create_launch_template"],
    [{ group: 'pre_bootstrap_user_data = "ls"' }, "error terraform-input", "no effect on AL2023"],
    [
      { version: V20, group: 'cloudinit_pre_nodeadm = [{ content = "a" }]' },
      "error terraform-input",
      "unless ami_type",
    ],
    [
      { group: `use_custom_launch_template = false\n${disk("/dev/xvda")}` },
      "warning terraform-input",
      "belongs in a launch template",
    ],
    [{ group: 'ami_id = "ami-1"' }, "warning node-ami", "how to join"],
    [{ group: 'instance_types = ["m7g.large"]' }, "error node-ami", "AL2023_ARM_64_STANDARD"],
    [{ group: `instance_types = ["trn1.2xlarge"]\n${disk("/dev/xvda")}` }, "warning node-ami", "AL2023_x86_64_NEURON"],
    [{ version: V20, eks: "self_managed_node_groups = { own = {} }" }, "error node-ami", "ended at 1.32"],
    [
      { group: `ami_type = "BOTTLEROCKET_x86_64"\n${disk("/dev/xvda")}` },
      "warning node-volume",
      "Give the size to /dev/xvdb",
    ],
    [{ group: 'instance_types = ["g6.xlarge"]\nami_type = "AL2023_x86_64_NVIDIA"' }, "warning node-volume", "20 GiB"],
    [
      { group: 'taints = { a = { key = "a", effect = "NO_SCHEDULE" }, b = { key = "a", effect = "NO_SCHEDULE" } }' },
      "warning node-taint",
      "twice",
    ],
    [{ group: "lables = {}" }, "error terraform-input", "`labels`"],
    [{ group: "min_size = 2" }, "warning node-size", "desired_size of 1"],
    [{ group: efa }, "warning node-efa", "spans 2"],
    [{ version: V20, group: oneZone }, "warning node-efa", "on the module itself"],
    [{ group: "subnet_ids = module.vpc.public_subnets" }, "warning cluster-network", "no public address"],
    [{ eks: openPort(9443) }, "warning cluster-network", "a rule twice"],
    [{ objects: webhook(15017) }, "warning cluster-network", "on port 15017"],
    [{ version: V20, addons: ebs }, "warning aws-credentials", "no node's role"],
    [{ addons: "metrics-server = { before_compute = true }" }, "warning addon-order", "before any node"],
    [
      { more: irsa, objects: [account("default", "trainer", "trainer")] },
      "warning aws-credentials",
      "trusts only ml:train",
    ],
    [
      { more: irsa, eks: "enable_irsa = false", objects: [account("ml", "trainer", "trainer")] },
      "warning aws-credentials",
      "no OIDC provider",
    ],
    [
      { more: `${irsa}\n${associate("ml", "a", "module.irsa.iam_role_arn")}` },
      "error aws-credentials",
      "pods.eks.amazonaws.com",
    ],
    [
      { more: associate("ml", "traner"), objects: [account("ml", "trainer")] },
      "warning association-unbound",
      'Use "trainer"',
    ],
    [{ more: karpenter("create_access_entry = false") }, "warning cluster-access", "never join"],
    [
      {
        more: karpenter(
          'create_node_iam_role = false\nnode_iam_role_arn = module.eks.eks_managed_node_groups["main"].iam_role_arn',
        ),
      },
      "warning cluster-access",
      "allows only one",
    ],
    [{ eks: entry("principal_arn = data.aws_caller_identity.me.arn") }, "warning cluster-access", "whoever applies"],
    [
      { eks: entry('principal_arn = var.a, kubernetes_groups = ["system:masters"]') },
      "error cluster-access",
      "system:masters",
    ],
    [
      {
        eks: entry(
          'principal_arn = var.a, policy_associations = { a = { policy_arn = var.b, access_scope = { type = "namespace" } } }',
        ),
      },
      "error cluster-access",
      "needs namespaces",
    ],
    [{ objects: inClass({ amiSelectorTerms: [{ alias: "al2@latest" }] }) }, "error node-ami", "ended at 1.32"],
    [
      { objects: inClass({ amiSelectorTerms: [{ alias: "bottlerocket@latest" }], userData: "#!/bin/sh" }) },
      "error node-ami",
      "no shell",
    ],
  ])("has a fault with %j", (parts, ...expected) => expectFinding(writeByHand(parts), expected));

  it.each<Parts>([
    {},
    { version: V20 },
    { ...tokyo, more: karpenter("enable_inline_policy = true") },
    { ...tokyo, name: "nine-long", more: karpenter() },
    { group: "use_custom_launch_template = false\ndisk_size = 100" },
    { group: "disk_size = var.unknown\ntaints = var.unknown\nami_type = var.unknown\nami_id = var.unknown" },
    { version: V20, group: 'taints = [{ key = "a", effect = "NO_SCHEDULE" }]' },
    { version: V20, group: oneZone, eks: "enable_efa_support = true" },
    { version: V20, group: `${oneZone}\nvpc_security_group_ids = [var.group]` },
    {
      version: V20,
      addons: ebs,
      group: 'iam_role_additional_policies = { a = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy" }',
    },
    { group: oneZone },
    { group: 'ami_id = "ami-1"\nenable_bootstrap_user_data = true' },
    { group: `ami_type = "BOTTLEROCKET_x86_64"\n${disk("/dev/xvdb")}` },
    { objects: webhook(9443) },
    { objects: webhook(15017), eks: openPort(15017) },
    { objects: [release("external-dns", { values: { provider: { name: "cloudflare" } } })] },
    { more: irsa, objects: [account("ml", "trainer", "trainer")] },
  ])("has none with %j", (parts) => expectNothing(writeByHand(parts)));

  it("lists an input that a later module may have as not checked", async () => {
    const { findings, skipped } = await judgeFiles(writeByHand({ version: "~> 21.0", eks: "quantum_mode = true" }));
    expect([findings, skipped]).toMatchObject([
      [],
      [{ name: "terraform-input", reason: expect.stringContaining("quantum_mode") }],
    ]);
  });

  it("is judged once for its cluster, and also where it makes none", async () => {
    const files = writeByHand({ group: "taint = {}" });
    const other = writeByHand({ name: "other", group: "label = {}" })["terraform/main.tf"];
    const { findings } = await checkOffline({ ...files, "zoo/main.tf": other });
    expect(findings.map(({ cluster, file, rule }) => [cluster, file, rule])).toEqual([
      ["prod", "terraform/main.tf", "terraform-input"],
      ["", "zoo/main.tf", "terraform-input"],
    ]);
  });
});

const data = setting("GITOPS_TEST_DATA", "the EKS module's inputs");

it.skipIf(!data)("knows each input of the real module, and demands only those that it demands", () => {
  interface Field {
    type: { map?: Field["type"]; list?: Field["type"]; object?: Record<string, Field> };
    required?: boolean;
  }
  const { modules } = JSON.parse(readFileSync(join(data, "module-interfaces.json"), "utf8"));
  function compare(holder: string, fields: Record<string, Field>, version: string) {
    const ours = [...listInputNames(holder)].filter(([, facts]) => existsIn(facts, version));
    expect(
      ours.map(([name]) => name),
      holder,
    ).toEqual(expect.arrayContaining(Object.keys(fields)));
    expect(ours.filter(([name, { isRequired }]) => isRequired && !fields[name].required)).toEqual([]);
    for (const [name, { type }] of Object.entries(fields)) {
      const inner = (type.map ?? type.list ?? type).object;
      if (inner && listInputNames(name)) compare(name, inner, version);
    }
  }
  for (const [holder, path] of [
    ["eks", ""],
    ["karpenter", "//modules/karpenter"],
  ]) {
    const { variables, version } = modules[`terraform-aws-modules/eks/aws${path}`];
    compare(holder, variables, version);
  }
});
