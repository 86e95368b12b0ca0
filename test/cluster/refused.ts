// The configs that `generate` refuses.
import { typesOfFamily } from "../../src/model/facts/instance-types";

export const group = (keys: string) => `nodeGroups: { g: { ${keys} } }`;
export const small = (keys: string) => group(`instanceTypes: m6i.large, ${keys}`);
export const pool = (keys: string) => `nodePools: { p: { ${keys} } }`;
export const ofFamily = (family: string) =>
  `requirements: [{ key: karpenter.k8s.aws/instance-family, operator: In, values: [${family}] }]`;
export const listTypes = (count: number) =>
  ["m6i", "c6i", "r6i"]
    .flatMap(typesOfFamily)
    .slice(0, count)
    .map(({ name }) => name)
    .join(", ");
export const EFA = "efa: true, availabilityZones: us-west-2a";
export const ROLE = "arn:aws:iam::111122223333:role/a";
const CHART = "repository: https://charts.example.com, version: 1.0.0";
export const EXISTING = "terraform: false\nkarpenter: { nodeRole: r }";

// The cluster's keys, the text that the fault must point at, and words of its message or fix.
export const REFUSED: [string, string, string][] = [
  [group(`instanceTypes: [g5.xlarge], ${EFA}`), "g5.xlarge", "The smallest g5 with EFA is g5.8xlarge"],
  [pool(`instanceTypes: [t3.large], ${EFA}`), "t3.large", "No t3 has EFA"],
  [
    group("instanceTypes: p5.48xlarge, efa: true, availabilityZones: [us-west-2a, us-west-2b]"),
    "[us-west-2a",
    "cannot cross zones",
  ],
  [group("instanceTypes: [m6i.large, m7g.large]"), "m7g.large", "mixes architectures"],
  [pool("instanceTypes: [m6i.large, g6.xlarge]"), "g6.xlarge", "mixes accelerators"],
  [group(`instanceTypes: [p4d.24xlarge, p5.48xlarge], ${EFA}`), "p5.48xlarge", "mixes network card counts"],
  [group("instanceTypes: mac2.metal"), "mac2", "is a Mac"],
  ["name: sg-prod", "sg-prod", "starts with sg-"],
  ['secretsEncryption: { kmsKeyArn: "arn:aws:kms:eu-west-1:111122223333:key/k" }', '"arn', "in us-west-2"],
  ['admins: "arn:aws-us-gov:iam::111122223333:role/a"', '"arn', "another AWS partition"],
  [small('iamPolicies: ["arn:aws-cn:iam::aws:policy/P"]'), '"arn', "start with arn:aws:"],
  ['admins: ["arn:aws:iam::111122223333:role/aws-service-role/a/b"]', '"arn', "service-linked"],
  [small("volumeSize: 20, volumeIops: 16000"), "16000", "volumeSize to at least 32"],
  [group("minSize: 1"), "g:", "has no instanceTypes"],
  [small("minSize: 3, maxSize: 2"), "3", "above its maxSize"],
  [small("desiredSize: 3, maxSize: 2"), "3", "above its maxSize"],
  [small("minSize: 3, desiredSize: 1"), "3", "above its desiredSize"],
  ["nodeGroups: { system: { maxSize: 1 } }", "1", "minSize 2"],
  [`name: ${"n".repeat(50)}`, "nnn", "Shorten the cluster's name by 1"],
  [`nodeGroups: { ${"g".repeat(37)}: { instanceTypes: m6i.large } }`, "ggg", "too long for EKS"],
  [`name: ${"n".repeat(40)}\nnodeGroups: { ${"g".repeat(20)}: { instanceTypes: m6i.large } }`, "ggg", "AWS allows 64"],
  ["nodeGroups: { System: { instanceTypes: m6i.large } }", "nodeGroups", "ignores case"],
  [`apps: { ${"a".repeat(54)}: { ${CHART} } }`, "aaa", "too long for Helm"],
  [small("labels: { node-role.kubernetes.io/gpu: x }"), "x", "cannot join"],
  [small("labels: { k8s.io/a: x }"), "x", "reserved"],
  [small("labels: { eks.amazonaws.com/nodegroup: x }"), "x", "reserved"],
  [pool("labels: { karpenter.sh/capacity-type: x }"), "x", "Karpenter sets it"],
  [small("labels: { vpc.amazonaws.com/efa.present: true }"), "true", "is not true of"],
  [small('labels: { a: "" }'), '""', "to have a value"],
  [small("taints: [a=1:NoSchedule, a=2:NO_SCHEDULE]"), "a=2", "twice"],
  ["tags: { karpenter.sh/discovery: x }", "x", "every subnet and security group"],
  [pool("tags: { aws:a: x }"), "x", "AWS reserves it"],
  ["availabilityZones: [us-west-2a, us-east-1b]", "us-east-1b", "not a zone of us-west-2"],
  ["availabilityZones: [us-west-2a, us-west-21a]", "us-west-21a", "not a zone of us-west-2"],
  ["availabilityZones: [us-west-2a]", "[us-west-2a", "at least two zones"],
  [small("availabilityZones: [us-west-2d]"), "us-west-2d", "no subnet in us-west-2d"],
  ["vpc: { cidr: 10.0.0.0/24 }", "10.0", "too small"],
  ["vpc: { cidr: 10.0.1.0/16 }", "10.0", "Write 10.0.0.0/16"],
  ["vpc: { id: vpc-0123abcd }", "vpc-", "no private subnet"],
  ["serviceCidr: 10.0.0.0/20", "10.0", "overlaps"],
  ["endpoint: { public: false, private: false }", "endpoint", "both endpoints are off"],
  ["endpoint: { publicCidrs: [10.0.0.0/8] }", "10.0", "private range"],
  ["endpoint: { private: false, publicCidrs: [203.0.113.0/24] }", "false", "NAT addresses"],
  ['kubernetesVersion: "1.36"\napps: { karpenter: { version: 1.12.0 } }', "1.12.0", "Use Karpenter 1.13.0"],
  ["apps: { karpenter: { version: 1.1.0 } }", "1.1.0", "cannot protect the CRDs"],
  [
    `kubernetesVersion: "1.35"\napps: { karpenter: { version: 1.10.0 } }\n${pool(`instanceTypes: p5.48xlarge, ${EFA}`)}`,
    "1.10.0",
    "Use 1.11.0",
  ],
  [
    `apps: { aws-efa-k8s-device-plugin: { version: v0.5.10 } }\n${group(`instanceTypes: p6-b300.48xlarge, ${EFA}`)}`,
    "v0.5.10",
    "Use v0.5.24",
  ],
  ["apps: { karpenter-crd: { version: 1.13.0 } }", "1.13.0", "always has the version of karpenter"],
  ["apps: { karpenter-crd: false }", "false", "needs karpenter-crd"],
  ["addons: { kube-proxy: { version: v1.33.0-eksbuild.1 } }", "v1.33", "for Kubernetes 1.33"],
  ["addons: { eks-pod-identity-agent: false }", "false", "karpenter would get AWS credentials"],
  ["addons: { aws-ebs-csi-driver: { identity: node-role } }", "node-role", "instance metadata"],
  ["nodeGroups: { system: false, g: { instanceTypes: g6.xlarge, minSize: 1 } }", "false", "nowhere to run"],
  ["nodeGroups: { system: { minSize: 0 } }", "system", "nowhere to run"],
  [small("launchTemplate: { id: lt-0123abcd }, volumeSize: 99"), "99", "Set it in that template"],
  [small("launchTemplate: { version: 2 }"), "launchTemplate", 'needs "id"'],
  [small("capacityType: capacity-block"), "capacity-block", "needs its reservation"],
  [small("capacityReservation: cr-0123abcd"), "cr-", "in one zone"],
  [small("amiVersion: 1.34.1-20260724"), "1.34", "for Kubernetes 1.34"],
  [small("amiVersion: v20260724"), "v2026", "not a node group's release"],
  [small("amiFamily: bottlerocket, preBootstrapCommands: [ls]"), "[ls", "no shell"],
  [small('preBootstrapCommands: ["cafe\\u0301"]'), '"cafe', "composed form"],
  [small("volumeThroughput: 1000"), "1000", "at least 4000"],
  [small("volumeIops: 100"), "100", "gp3 allows 3000 to 80000 IOPS"],
  [pool("volumeSize: 500, volumeIops: 200000"), "200000", "gp3 allows 3000 to 80000 IOPS"],
  [small("volumeType: io1, volumeSize: 9000, volumeIops: 200000"), "200000", "io1 allows 100 to 64000 IOPS"],
  [small("volumeType: gp2, volumeSize: 30000"), "30000", "at most 16384 GiB"],
  [pool("volumeType: io1, volumeSize: 16385, volumeIops: 100"), "16385", "at most 16384 GiB"],
  [group(`instanceTypes: [${listTypes(21)}]`), "[m6i", "EKS allows 20"],
  [pool("instanceTypes: g6f.large"), "g6f", "Put it in a node group"],
  [group("instanceTypes: a1.large"), "a1", "AL2023 does not run"],
  [pool(ofFamily("a1")), "[{ key", "AL2023 does not run"],
  [small("amiFamily: bottlerocket, amiVersion: 1.60.0-0123abcd"), "1.60", "before v1.61.0"],
  [small("amiVersion: 1.36.0-20260114"), "1.36", "too old to have an image"],
  [pool("instanceTypes: g7.2xlarge, amiVersion: v20260724"), "v2026", "release v20260917"],
  [pool(`amiVersion: v20260724, ${ofFamily("g7")}`), "v2026", "does not support g7"],
  [group("instanceTypes: g7.2xlarge, amiVersion: 1.36.2-20260714"), "1.36", "does not support g7"],
  [pool("amiFamily: bottlerocket"), "bottlerocket", "like `amiVersion: v1.66.0`"],
  [pool("capacityTypes: [reserved]"), "[reserved", "Set both"],
  [pool(EFA), "true", "needs instanceTypes"],
  [pool("requirements: [{ key: a, operator: Gt, values: [x] }]"), "{ key", "one whole number"],
  [pool("disruption: { budgets: [{ nodes: 0, duration: 1h }] }"), "{ nodes", "schedule and duration"],
  ["nodePools: { kustomization: {} }", "kustomization", "would replace kustomization.yaml"],
  [`apps: { karpenter: false }\n${pool("")}`, "p:", "needs Karpenter"],
  [`terraform: false\n${pool("")}`, "c:", "need karpenter.nodeRole"],
  [`${EXISTING}\n${pool(`instanceTypes: p5.48xlarge, ${EFA}`)}`, "true", "karpenter.efaSecurityGroup"],
  ["apps: { karpentr: {} }", "karpentr", 'Did you mean "karpenter"'],
  [`apps: { a: { ${CHART}, dependsOn: [b] } }`, "[b]", "does not have"],
  [`apps: { a: { ${CHART}, dependsOn: [a] } }`, "[a]", "in a circle"],
  [`apps: { karpenter-config: { ${CHART} } }`, "karpenter-config", "already named"],
  [`admins: [${ROLE}]\naccessEntries: { e: { principalArn: "${ROLE}" } }`, '"arn', "already has an access entry"],
  ["podIdentityAssociations: { a: { namespace: ml } }", "a:", "either roleArn or iamPolicies"],
  ["terraform: { backend: { key: k } }", "backend", 'needs "bucket"'],
];
