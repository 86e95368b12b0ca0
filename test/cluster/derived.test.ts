import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { contains, overlaps, parseCidr } from "../../src/model/cluster/cidr";
import { oneCluster, resolve } from "../support/config";

const clusterWith = (body: string, region?: string) => resolve(oneCluster(body, region)).cluster;
const groupWith = (keys: string) => clusterWith(`nodeGroups: { g: { ${keys} } }`).nodeGroups[0];
const poolWith = (keys: string) => clusterWith(`nodePools: { a: { ${keys} } }`).nodePools[0];
const appIn = (body: string, name: string) => clusterWith(body).apps.find((app) => app.name === name);

describe("nodes", () => {
  test.each([
    ["m6i.large", "al2023", "AL2023_x86_64_STANDARD"],
    ["m7g.large", "al2023", "AL2023_ARM_64_STANDARD"],
    ["g6.xlarge", "al2023", "AL2023_x86_64_NVIDIA"],
    ["g5g.xlarge", "al2023", "AL2023_ARM_64_NVIDIA"],
    ["inf2.xlarge", "al2023", "AL2023_x86_64_NEURON"],
    ["m7g.large", "bottlerocket", "BOTTLEROCKET_ARM_64"],
    ["g6.xlarge", "bottlerocket", "BOTTLEROCKET_x86_64_NVIDIA"],
    ["inf2.xlarge", "bottlerocket", "BOTTLEROCKET_x86_64"],
  ])("%s on %s is %s", (type, family, amiType) => {
    expect(groupWith(`instanceTypes: ${type}, amiFamily: ${family}`).amiType).toBe(amiType);
  });

  test("an accelerator brings its label, and its taint unless taints is written", () => {
    expect(groupWith("instanceTypes: g6.xlarge")).toMatchObject({
      labels: { "nvidia.com/gpu.present": "true" },
      taints: [{ key: "nvidia.com/gpu", value: "true", effect: "NoSchedule" }],
    });
    expect(groupWith("instanceTypes: g6.xlarge, taints: []").taints).toEqual([]);
  });

  test("a group starts at size zero", () => {
    expect(groupWith("instanceTypes: m6i.large")).toMatchObject({ minSize: 0, desiredSize: 0, maxSize: 1 });
    expect(groupWith("instanceTypes: m6i.large, minSize: 3")).toMatchObject({ desiredSize: 3, maxSize: 3 });
  });

  test.each([
    ["p4d.24xlarge", ["0/0 interface", "0/1 efa-only", "1/0 efa-only", "2/0 efa-only", "3/0 efa-only"]],
    ["p6-b300.48xlarge", ["0/0 interface", ...Array.from({ length: 16 }, (_, card) => `${card + 1}/0 efa-only`)]],
  ])("a pool of %s has an efa-only interface for each card with EFA", (type, interfaces) => {
    const pool = poolWith(`instanceTypes: ${type}, efa: true`);
    expect(pool.networkInterfaces.map(({ card, device, type }) => `${card}/${device} ${type}`)).toEqual(interfaces);
  });

  test.each([
    ["{ key: karpenter.k8s.aws/instance-family, operator: In, values: [g6, g6e] }", "nvidia"],
    ["{ key: karpenter.k8s.aws/instance-gpu-manufacturer, operator: In, values: [nvidia] }", "nvidia"],
    ["{ key: karpenter.k8s.aws/instance-gpu-name, operator: In, values: [h100] }", "nvidia"],
    ["{ key: karpenter.k8s.aws/instance-category, operator: In, values: [trn] }", "neuron"],
    ["{ key: kubernetes.io/arch, operator: In, values: [arm64] }", undefined],
  ])("a pool that requires %s has the accelerator %s", (requirement, accelerator) => {
    expect(poolWith(`requirements: [${requirement}]`).accelerator).toBe(accelerator);
  });

  test("jobs on accelerators are not interrupted by expiry or consolidation", () => {
    expect(poolWith("instanceTypes: g6.xlarge")).toMatchObject({
      expireAfter: "Never",
      disruption: { consolidationPolicy: "WhenEmpty" },
    });
    expect(poolWith("instanceTypes: m6i.large").expireAfter).toBe("720h");
  });
});

describe("the network", () => {
  test.each([
    ["ap-northeast-1", "acd"],
    ["ca-central-1", "abd"],
    ["eu-west-1", "abc"],
  ])("%s has the zones %s", (region, letters) => {
    expect(clusterWith("", region).zones).toEqual([...letters].map((letter) => region + letter));
  });

  test("subnets lie in the VPC, apart, and large enough for a load balancer", () => {
    fc.assert(
      fc.property(
        fc.integer({ min: 16, max: 20 }),
        fc.nat(255),
        fc.integer({ min: 2, max: 7 }),
        (prefix, octet, zones) => {
          const cidr = `10.${octet}.0.0/${prefix}`;
          const names = [..."abcdefg".slice(0, zones)].map((letter) => `us-west-2${letter}`);
          const { subnets } = clusterWith(`vpc: { cidr: ${cidr} }\navailabilityZones: [${names}]`).terraform.vpc;
          const ranges = Object.values(subnets).flat().map(parseCidr);
          expect(ranges).toHaveLength(zones * 3);
          for (const range of ranges) {
            expect(contains(parseCidr(cidr), range) && range.prefix <= 27).toBe(true);
            expect(ranges.filter((other) => overlaps(range, other))).toHaveLength(1);
          }
        },
      ),
      { numRuns: 30 },
    );
  });

  test("in an existing VPC, a pool selects the subnets of its zones by id", () => {
    const vpc = "vpc: { id: vpc-0123, subnets: { private: { us-west-2a: subnet-aaaa, us-west-2b: subnet-bbbb } } }";
    const [pool] = clusterWith(`${vpc}\nnodePools: { a: { availabilityZones: us-west-2b } }`).nodePools;
    expect(pool.subnetSelector).toEqual([{ id: "subnet-bbbb" }]);
  });
});

describe("apps", () => {
  const names = (body: string) => clusterWith(body).apps.map(({ name }) => name);

  test("a device plugin comes with the first node that needs it", () => {
    expect(names("")).toEqual(["aws-efa-k8s-device-plugin", "karpenter", "karpenter-crd", "node-feature-discovery"]);
    expect(names("nodePools: { a: { instanceTypes: g6.xlarge } }")).toContain("nvidia-device-plugin");
    expect(names("nodePools: { a: { instanceTypes: inf2.xlarge } }")).toContain("neuron-device-plugin");
    expect(names("nodeGroups: { a: { instanceTypes: g6.xlarge, amiFamily: bottlerocket } }")).not.toContain(
      "nvidia-device-plugin",
    );
  });

  test("karpenter-crd has Karpenter's version, namespace and repository", () => {
    const own = { version: "1.13.1", namespace: "karpenter", repository: "oci://mirror.example.com/karpenter" };
    expect(appIn(`apps: { karpenter: ${JSON.stringify(own)} }`, "karpenter-crd")).toMatchObject(own);
  });

  test("the EFA plugin's image comes from the region's registry", () => {
    expect(clusterWith("", "eu-south-2").apps[0].values.image).toEqual({
      repository: "455263428931.dkr.ecr.eu-south-2.amazonaws.com/eks/aws-efa-k8s-device-plugin",
    });
  });

  test("Karpenter has one replica where a second could never be scheduled", () => {
    expect(appIn("", "karpenter").values.replicas).toBeUndefined();
    expect(appIn("nodeGroups: { system: { minSize: 1 } }", "karpenter").values.replicas).toBe(1);
    expect(appIn("nodeGroups: { system: { availabilityZones: us-west-2a } }", "karpenter").values.replicas).toBe(1);
  });

  test("the Terraform follows a service account that is named in the values", () => {
    expect(
      clusterWith("apps: { karpenter: { values: { serviceAccount: { name: own } } } }").karpenter.serviceAccount,
    ).toBe("own");
  });

  test("without system, controllers run on an untainted group and tolerate nothing", () => {
    const { controllers } = clusterWith(
      "nodeGroups: { system: false, base: { instanceTypes: m6i.large, minSize: 2 } }",
    );
    expect(controllers).toMatchObject({ nodeGroups: ["base"], tolerations: [] });
  });

  test("with terraform: false nothing is built in, and plugins tolerate every taint and accept NFD's label", () => {
    const cluster = clusterWith("terraform: false");
    expect(cluster).toMatchObject({ terraform: undefined, nodeGroups: [], nodePools: [] });
    expect(cluster.apps[0].values).toMatchObject({
      tolerations: [{ operator: "Exists" }],
      supportedInstanceLabels: { keys: ["vpc.amazonaws.com/efa.present", "feature.node.kubernetes.io/efa.present"] },
    });
  });

  test("charts share a HelmRepository exactly when they share a URL", () => {
    const app = (url: string) => `{ repository: "${url}", version: 1.0.0 }`;
    const urls = [
      "https://a.example.com/x",
      "https://a.example.com/x/",
      "https://a.example.com/X",
      "https://aws.github.io/eks-charts",
    ];
    const { apps } = clusterWith(`apps: { ${urls.map((url, index) => `a${index}: ${app(url)}`)} }`);
    const [first, same, other, builtIn] = apps.map(({ source }) => source);
    expect(same).toBe(first);
    expect(other).not.toBe(first);
    expect(builtIn).toBe("eks-charts");
  });
});

test.each([
  ["{}", { requests: { cpu: "500m", memory: "1Gi" }, limits: { memory: "1Gi" } }],
  ["{ requests: { memory: 2Gi } }", { requests: { memory: "2Gi" }, limits: { memory: "2Gi" } }],
  ["{ limits: { cpu: 250m, memory: 512Mi } }", { requests: { cpu: "250m", memory: "512Mi" } }],
  [
    "{ requests: { memory: 2Gi }, limits: { memory: 4Gi } }",
    { requests: { memory: "2Gi" }, limits: { memory: "4Gi" } },
  ],
])("Karpenter requests no more than its limits with the resources %s", (own, resources) => {
  const app = appIn(`apps: { karpenter: { values: { controller: { resources: ${own} } } } }`, "karpenter");
  expect(app.values).toMatchObject({ controller: { resources } });
});
