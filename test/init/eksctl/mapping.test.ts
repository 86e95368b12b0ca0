import { describe, expect, it } from "vitest";
import { DEFAULT_KUBERNETES } from "../../../src/model/facts/kubernetes";
import { ACCESS, eksctlFile, imported, POLICY, ROLE, TRAINING } from "./files";

const GROUP = "managedNodeGroups[0]";
const metadata = (fields: object) => ({ metadata: { name: "lab", region: "us-west-2", ...fields } });
const subnets = { private: { "us-west-2a": { id: "subnet-aaaa" }, second: { id: "subnet-bbbb", az: "us-west-2b" } } };
const vpc = { id: "vpc-1234", subnets };
const withGroup = (fields: object) => ({ managedNodeGroups: [{ name: "work", ...fields }] });

describe("a cluster's settings", () => {
  it.each<[string, object, object, string[]?]>([
    [
      "metadata",
      metadata({ version: "1.34", tags: { team: "ml" } }),
      { region: "us-west-2", kubernetesVersion: "1.34", tags: { team: "ml" } },
    ],
    [
      "a version that EKS no longer offers",
      metadata({ version: "1.21" }),
      { kubernetesVersion: DEFAULT_KUBERNETES },
      ["metadata.version"],
    ],
    [
      "a reserved tag",
      metadata({ tags: { "aws:owner": "me", team: "ml" } }),
      { tags: { team: "ml" } },
      ['metadata.tags["aws:owner"]'],
    ],
    ["zones", { availabilityZones: ["us-west-2c", "us-west-2d"] }, { availabilityZones: ["us-west-2c", "us-west-2d"] }],
    [
      "a zone that only a group names",
      withGroup({ availabilityZones: ["us-west-2d"] }),
      { availabilityZones: ["us-west-2a", "us-west-2b", "us-west-2d"] },
    ],
    ["eksctl's default VPC", {}, { vpc: { cidr: "192.168.0.0/16", natGateway: "single" } }],
    [
      "a new VPC",
      { vpc: { cidr: "10.8.0.0/16", nat: { gateway: "HighlyAvailable" } } },
      { vpc: { cidr: "10.8.0.0/16", natGateway: "per-zone" } },
    ],
    [
      "a range that is too small, and no NAT",
      { vpc: { cidr: "10.8.0.0/24", nat: { gateway: "Disable" } } },
      {},
      ["vpc.cidr", "vpc.nat.gateway"],
    ],
    [
      "an existing VPC",
      { vpc },
      { vpc: { id: "vpc-1234", subnets: { private: { "us-west-2a": "subnet-aaaa", "us-west-2b": "subnet-bbbb" } } } },
    ],
    [
      "a group's subnets",
      { vpc, ...withGroup({ subnets: ["second"] }) },
      { nodeGroups: { work: { availabilityZones: ["us-west-2b"] } } },
    ],
    [
      "endpoint access",
      { vpc: { clusterEndpoints: { publicAccess: true, privateAccess: true }, publicAccessCIDRs: ["203.0.113.0/24"] } },
      { endpoint: { public: true, private: true, publicCidrs: ["203.0.113.0/24"] } },
    ],
    [
      "a private cluster",
      { privateCluster: { enabled: true } },
      { endpoint: { public: false } },
      ["privateCluster.enabled"],
    ],
    [
      "the service range",
      { kubernetesNetworkConfig: { ipFamily: "IPv4", serviceIPv4CIDR: "10.100.0.0/16" } },
      { serviceCidr: "10.100.0.0/16" },
    ],
    [
      "logging",
      { cloudWatch: { clusterLogging: { enableTypes: ["*"], logRetentionInDays: 7 } } },
      { logging: { types: ["api", "audit", "authenticator", "controllerManager", "scheduler"], retentionDays: 7 } },
    ],
    [
      "secrets encryption",
      { secretsEncryption: { keyARN: "arn:aws:kms:us-west-2:111122223333:key/abc" } },
      { secretsEncryption: { kmsKeyArn: "arn:aws:kms:us-west-2:111122223333:key/abc" } },
    ],
    [
      "access entries",
      {
        accessConfig: {
          accessEntries: [
            {
              principalARN: `${ROLE}/boss`,
              accessPolicies: [
                { policyARN: `${ACCESS}/AmazonEKSClusterAdminPolicy`, accessScope: { type: "cluster" } },
              ],
            },
            { principalARN: `${ROLE}/a/Dev.Team`, kubernetesGroups: ["devs"], kubernetesUsername: "dev" },
            {
              principalARN: `${ROLE}/b/dev-team`,
              accessPolicies: [
                {
                  policyARN: `${ACCESS}/AmazonEKSClusterAdminPolicy`,
                  accessScope: { type: "namespace", namespaces: ["jobs"] },
                },
              ],
            },
          ],
        },
      },
      {
        admins: [`${ROLE}/boss`],
        accessEntries: {
          "dev-team": { principalArn: `${ROLE}/a/Dev.Team`, kubernetesGroups: ["devs"], username: "dev" },
          "2-dev-team": { policies: [{ arn: `${ACCESS}/AmazonEKSClusterAdminPolicy`, namespaces: ["jobs"] }] },
        },
      },
    ],
    [
      "aws-auth mappings",
      {
        iamIdentityMappings: [
          { arn: `${ROLE}/boss`, groups: ["system:masters"] },
          { arn: `${ROLE}/ci`, groups: ["deployers"] },
          { arn: `${ROLE}/node`, groups: ["system:nodes"] },
          { arn: `${ROLE}/ci`, groups: ["more"] },
        ],
      },
      { admins: [`${ROLE}/boss`], accessEntries: { ci: { kubernetesGroups: ["deployers"] } } },
      ["iamIdentityMappings[2]", "iamIdentityMappings[3]"],
    ],
    [
      "Pod Identity associations",
      {
        iam: {
          podIdentityAssociations: [
            { namespace: "jobs", serviceAccountName: "read", roleARN: `${ROLE}/read` },
            { namespace: "jobs", serviceAccountName: "write", permissionPolicyARNs: [`${POLICY}/Write`] },
            { namespace: "jobs", serviceAccountName: "inline", permissionPolicy: { Version: "2012-10-17" } },
          ],
        },
      },
      {
        podIdentityAssociations: {
          read: { namespace: "jobs", roleArn: `${ROLE}/read` },
          write: { iamPolicies: [`${POLICY}/Write`] },
        },
      },
      ["iam.podIdentityAssociations[2]"],
    ],
    [
      "add-ons",
      {
        addonsConfig: { disableDefaultAddons: true },
        addons: [
          { name: "coredns", version: "1.11.4-eksbuild.2", configurationValues: '{"replicaCount": 3}' },
          { name: "vpc-cni", version: "1.19", serviceAccountRoleARN: `${ROLE}/cni` },
          { name: "aws-ebs-csi-driver", wellKnownPolicies: { ebsCSIController: true } },
        ],
      },
      {
        addons: {
          coredns: { version: "v1.11.4-eksbuild.2", configuration: { replicaCount: 3 } },
          "vpc-cni": { identity: "irsa", roleArn: `${ROLE}/cni` },
          "aws-ebs-csi-driver": {},
          "kube-proxy": false,
        },
      },
      ["addons[1].version"],
    ],
    [
      "Karpenter",
      { karpenter: { version: "v1.14.1", withSpotInterruptionQueue: true } },
      { apps: { karpenter: { version: "1.14.1" } } },
    ],
    ["an old Karpenter", { karpenter: { version: "0.37.0" } }, {}, ["karpenter.version"]],
    ["no Karpenter", {}, { apps: { karpenter: false } }],
    ["untainted nodes, which make the system group needless", withGroup({}), { nodeGroups: { system: false } }],
    [
      "what it has no setting for",
      { fargateProfiles: [{ name: "a" }], extra: { one: 1, none: null } },
      {},
      ["fargateProfiles", "extra.one"],
    ],
  ])("maps %s", (_name, fields, expected, left = []) => {
    const result = imported(fields);
    expect(result.cluster).toMatchObject(expected);
    expect(result.left).toEqual(left);
  });

  it("keeps the system group when no other could run CoreDNS", () => {
    const { cluster, notes } = imported(withGroup({ taints: { dedicated: "NoSchedule" } }));
    expect(Object.keys(cluster.nodeGroups)).toEqual(["work"]);
    expect(notes.join()).toContain("`system` is added");
  });

  it("takes numbers and booleans as they were typed", () => {
    const { cluster } = imported(
      TRAINING.replace("1.34", "1.40")
        .replace(": 42", ": 0042")
        .replace(/^karpenter:\n.*\n/m, ""),
    );
    expect(cluster).toMatchObject({ kubernetesVersion: "1.40", tags: { "cost-centre": "0042", release: "1.10" } });
    expect(cluster.nodeGroups.p5).toMatchObject({
      labels: { dedicated: "true" },
      taints: ["dedicated=true:NoSchedule"],
    });
  });

  it("lets flags replace the name and region, and add admins and the repository", () => {
    const { text, cluster, left } = imported(
      {},
      { name: "next", region: "eu-west-1", admins: [`${ROLE}/me`], github: "acme/infra" },
    );
    expect(text).toContain("repository: acme/infra\n\nclusters:\n  next:");
    expect(cluster).toMatchObject({ region: "eu-west-1", admins: [`${ROLE}/me`] });
    expect(left).toEqual(["metadata.name", "metadata.region"]);
  });
});

describe("a node group", () => {
  it.each<[string, object, object, string[]?]>([
    ["eksctl's defaults", {}, { instanceTypes: ["m5.large"], minSize: 2, desiredSize: 2, maxSize: 2, volumeSize: 80 }],
    ["a desired size alone", { desiredCapacity: 5 }, { minSize: 5, desiredSize: 5, maxSize: 5 }],
    ["a size of zero", { desiredCapacity: 0 }, { minSize: 0, desiredSize: 0, maxSize: 1 }],
    ["a range of sizes", { minSize: 1, maxSize: 9 }, { minSize: 1, desiredSize: 1, maxSize: 9 }],
    [
      "spot types",
      { instanceTypes: ["c5.large", "c6i.large"], spot: true },
      { instanceTypes: ["c5.large", "c6i.large"], capacityType: "spot" },
    ],
    ["Bottlerocket", { amiFamily: "Bottlerocket" }, { amiFamily: "bottlerocket" }],
    ["another AMI family", { amiFamily: "Ubuntu2404" }, { amiFamily: "al2023" }, [`${GROUP}.amiFamily`]],
    [
      "an AMI release",
      { releaseVersion: `${DEFAULT_KUBERNETES}.2-20260724` },
      { amiVersion: `${DEFAULT_KUBERNETES}.2-20260724` },
    ],
    [
      "a volume, with keys in any case",
      { volumeSize: 500, volumeType: "gp3", volumeIops: 6000, volumeThroughput: 500, volumeEncrypted: true },
      { volumeSize: 500, volumeType: "gp3", volumeIops: 6000, volumeThroughput: 500 },
    ],
    [
      "labels and tags",
      { labels: { role: "web", "node-role.kubernetes.io/web": "true" }, tags: { team: "ml" } },
      { labels: { role: "web" }, tags: { team: "ml" } },
      [`${GROUP}.labels["node-role.kubernetes.io/web"]`],
    ],
    [
      "taints as a list",
      {
        taints: [
          { key: "a", value: "b", effect: "NoSchedule" },
          { key: "c", effect: "NoExecute" },
        ],
      },
      { taints: ["a=b:NoSchedule", "c:NoExecute"] },
    ],
    [
      "taints as a map",
      { taints: { a: "b:NoSchedule", c: ":NoExecute", d: "NoSchedule" } },
      { taints: ["a=b:NoSchedule", "c:NoExecute", "d:NoSchedule"] },
    ],
    ["GPU nodes without taints, which must not gain one", { instanceType: "g5.xlarge" }, { taints: [] }],
    [
      "EFA and placement",
      {
        instanceType: "c5n.18xlarge",
        efaEnabled: true,
        availabilityZones: ["us-west-2a"],
        placement: { groupName: "close" },
      },
      { efa: true, availabilityZones: ["us-west-2a"], placementGroup: "close" },
    ],
    [
      "a capacity block",
      {
        availabilityZones: ["us-west-2a"],
        instanceMarketOptions: { marketType: "capacity-block" },
        capacityReservation: { capacityReservationTarget: { capacityReservationID: "cr-1234" } },
      },
      { capacityType: "capacity-block", capacityReservation: "cr-1234" },
    ],
    [
      "a launch template",
      { launchTemplate: { id: "lt-1234", version: "3" }, volumeSize: 50 },
      { launchTemplate: { id: "lt-1234", version: 3 } },
      [`${GROUP}.volumeSize`],
    ],
    [
      "policies",
      {
        iam: {
          attachPolicyARNs: [`${POLICY}/AmazonEKSWorkerNodePolicy`, `${POLICY}/Extra`],
          withAddonPolicies: { ebs: true, efs: false },
        },
      },
      { iamPolicies: [`${POLICY}/Extra`] },
      [`${GROUP}.iam.withAddonPolicies.ebs`],
    ],
    [
      "updates and repair",
      { updateConfig: { maxUnavailable: 2 }, nodeRepairConfig: { enabled: true } },
      { update: { maxUnavailable: 2 }, repair: true },
    ],
    [
      "commands",
      { preBootstrapCommands: ["echo a: b # c", "one\ntwo"] },
      { preBootstrapCommands: ["echo a: b # c", "one\ntwo"] },
    ],
  ])("maps %s", (_name, fields, expected, left = []) => {
    const result = imported(withGroup(fields));
    expect(result.cluster.nodeGroups.work).toMatchObject(expected);
    expect(result.left).toEqual(left);
  });

  it.each([
    [0, "spot", 0],
    [100, undefined, 0],
    [50, undefined, 1],
  ])("that is self-managed and %i%% on-demand becomes a managed one", (share, capacityType, left) => {
    const instancesDistribution = { instanceTypes: ["t3.large"], onDemandPercentageAboveBaseCapacity: share };
    const result = imported({ nodeGroups: [{ name: "work", instancesDistribution }] });
    const group = result.cluster.nodeGroups.work;
    expect([group.instanceTypes, group.capacityType, result.left.length]).toEqual([["t3.large"], capacityType, left]);
  });

  it("named system does not inherit the built-in taint", () => {
    expect(imported(withGroup({ name: "system" })).cluster.nodeGroups.system.taints).toEqual([]);
  });

  it("gets a shorter name when its own would not fit", () => {
    const { cluster, left } = imported(withGroup({ name: "a".repeat(50) }));
    expect([Object.keys(cluster.nodeGroups)[0], left]).toEqual([
      expect.stringMatching(/^a{31}-\w{4}$/),
      [`${GROUP}.name`],
    ]);
  });
});

describe("a running cluster", () => {
  it("gets no Terraform, and keeps what describes its nodes", () => {
    const { cluster, left } = imported(TRAINING, { existing: true });
    expect(cluster).toMatchObject({
      terraform: false,
      nodeGroups: { p5: { efa: true, taints: ["dedicated=true:NoSchedule"] } },
    });
    expect(Object.keys(cluster.nodeGroups)).toEqual(["core", "p5", "edge"]);
    expect(left).toEqual(
      expect.arrayContaining(["addons", "secretsEncryption.keyARN", "managedNodeGroups[1].preBootstrapCommands"]),
    );
  });

  it("keeps the names that eksctl gave Karpenter", () => {
    const fields = {
      ...metadata({ tags: { "karpenter.sh/discovery": "shared" } }),
      karpenter: { version: "1.14.1", withSpotInterruptionQueue: true },
    };
    const { cluster, left } = imported(fields, { existing: true });
    expect(cluster.apps.karpenter).toEqual({
      version: "1.14.1",
      namespace: "karpenter",
      values: { serviceAccount: { create: false } },
    });
    expect(cluster.karpenter).toMatchObject({
      nodeRole: "eksctl-KarpenterNodeRole-lab",
      interruptionQueue: "lab",
      subnetSelector: { "karpenter.sh/discovery": "shared" },
    });
    expect(left).toEqual([]);
  });

  it("never has an old Karpenter replaced by a new one", () => {
    const { cluster, left } = imported({ karpenter: { version: "0.37.0" } }, { existing: true });
    expect([cluster.apps.karpenter, left]).toEqual([false, ["karpenter"]]);
  });

  it("may have Windows nodes", () => {
    expect(imported(withGroup({ amiFamily: "WindowsServer2022CoreContainer" }), { existing: true }).left).toEqual([
      GROUP,
    ]);
  });
});

describe("a refusal", () => {
  it.each<[string, object | string, line: number, message: string]>([
    ["Windows nodes", withGroup({ amiFamily: "WindowsServer2022CoreContainer" }), 8, "only Linux nodes"],
    ["Outposts", { outpost: { controlPlaneInstanceType: "m5.large" } }, 6, "Outposts"],
    ["Auto Mode", { autoModeConfig: { enabled: true } }, 7, "Auto Mode"],
    ["IPv6", { kubernetesNetworkConfig: { ipFamily: "IPv6" } }, 7, "only IPv4"],
    ["an instance selector", withGroup({ instanceSelector: { vCPUs: 2 } }), 8, "needs the EC2 API"],
    [
      "a subnet without a zone",
      { vpc: { id: "vpc-1234", subnets: { private: { one: { id: "subnet-aaaa" } } } } },
      10,
      "has no zone",
    ],
    [
      "EFA on a type without it",
      withGroup({ instanceType: "g5.xlarge", efaEnabled: true }),
      8,
      `${GROUP}.instanceType: g5.xlarge has no EFA`,
    ],
    ["sizes out of order", withGroup({ minSize: 3, maxSize: 2 }), 8, "above its maxSize"],
    ["a misspelt effect", withGroup({ taints: [{ key: "a", effect: "NoSchedul" }] }), 9, "a:NoSchedul"],
    [
      "a range that would open the endpoint if left out",
      { vpc: { publicAccessCIDRs: ["office"] } },
      8,
      '"office" is not valid',
    ],
    ["a name used twice", { ...withGroup({}), nodeGroups: [{ name: "work" }] }, 9, `also the name of ${GROUP}`],
    ["a map where a list belongs", { managedNodeGroups: { name: "work" } }, 6, "must be a list"],
    ["no region", { metadata: { name: "lab" } }, 3, "metadata.region is missing"],
    ["another kind of file", "apiVersion: v1\nkind: ConfigMap\n", 2, "not an eksctl ClusterConfig"],
    ["a tab", `${eksctlFile({})}vpc:\n\tcidr: 10.0.0.0/16\n`, 7, "tab"],
    ["curly quotes", `${eksctlFile({})}vpc:\n  cidr: “10.0.0.0/16”\n`, 7, "curly quotes"],
    ["a duplicate key", `${eksctlFile({})}metadata: {}\n`, 6, "duplicate key"],
  ])("of %s points into the eksctl file", (_name, fields, line, message) => {
    const errors = [{ file: "cluster.yaml", line, message: expect.stringContaining(message) }];
    expect(() => imported(fields)).toThrow(
      expect.objectContaining({ errors: errors.map((one) => expect.objectContaining(one)) }),
    );
  });
});
