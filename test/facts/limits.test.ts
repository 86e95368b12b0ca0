import { describe, expect, test } from "vitest";
import { CURRENT_RELEASES, findMissedRelease, suggestRelease } from "../../src/model/facts/images";
import { partitionOf } from "../../src/model/facts/regions";
import { faultsIn, oneCluster, rendered, resolve } from "../support/config";
import { EKS, generatedRepo, POOL } from "../generate/generated-repo";

const describeAll = (faults: { message: string }[]) => faults.map(({ message }) => message);

describe("node images", () => {
  const poolOn = (kubernetes: string, family: string, release: string) =>
    oneCluster(
      `kubernetesVersion: "${kubernetes}"\nnodePools: { general: { amiFamily: ${family}, amiVersion: ${release} } }`,
    );

  test.each([
    ["1.34", "bottlerocket", "v1.46.0", "v1.47.0"],
    ["1.35", "bottlerocket", "1.52.0", "v1.53.0"],
    ["1.36", "bottlerocket", "v1.60.0", "v1.61.0"],
    ["1.37", "bottlerocket", "v1.65.0", "v1.66.0"],
    ["1.33", "al2023", "v20250514", "v20250519"],
    ["1.35", "al2023", "v20260107", "v20260114"],
  ])("Kubernetes %s refuses %s %s, and takes %s", (kubernetes, family, before, first) => {
    expect(faultsIn(poolOn(kubernetes, family, before))).toMatchObject([
      { line: 6, fix: expect.stringContaining(first) },
    ]);
    expect(faultsIn(poolOn(kubernetes, family, first))).toEqual([]);
  });

  test.each(["al2023", "bottlerocket"] as const)("we suggest no %s release that we refuse", (family) => {
    for (let minor = 29; minor <= 37; minor++) {
      expect(findMissedRelease(family, suggestRelease(family, `1.${minor}`), `1.${minor}`)).toBeUndefined();
    }
  });

  test("a new g7 pool gets a driver that supports it", () => {
    const { cluster, warnings } = resolve(oneCluster("nodePools: { general: { instanceTypes: g7.2xlarge } }"));
    expect([cluster.nodePools[0].amiVersion, warnings]).toEqual([CURRENT_RELEASES.al2023, []]);
  });

  test("a running cluster keeps its Kubernetes and its AMI, and is told of what is wrong with them", async () => {
    const nodePools = { general: { instanceTypes: ["g7.2xlarge"] } };
    const repo = await generatedRepo({ kubernetesVersion: "1.31", nodePools });
    repo.edit(POOL, CURRENT_RELEASES.al2023, "v20260724");
    const { outcome, warnings } = await repo.generate({ nodePools });
    expect(outcome).toBe("unchanged");
    expect([repo.read(EKS), repo.read(POOL)]).toEqual([
      expect.stringContaining('"1.31"'),
      expect.stringContaining("@v20260724"),
    ]);
    expect(describeAll(warnings).sort()).toEqual([
      "EKS no longer offers Kubernetes 1.31",
      "the NVIDIA driver of al2023 v20260724 does not support g7.2xlarge",
    ]);
  });
});

test.each([
  ["1.29", "v20260318"],
  ["1.37", "v20260930"],
])("a new pool on %s gets %s, which has an image for it", (minor, release) => {
  expect(resolve(oneCluster(`kubernetesVersion: "${minor}"`)).cluster.nodePools[0].amiVersion).toBe(release);
});

test("a pool that exists is only warned of its fractional GPUs", async () => {
  const repo = await generatedRepo({ nodePools: { general: { instanceTypes: ["g6.xlarge"] } } });
  const { outcome, warnings } = await repo.generate({ nodePools: { general: { instanceTypes: ["g6f.large"] } } });
  expect([outcome, describeAll(warnings)]).toEqual([
    "written",
    expect.arrayContaining([expect.stringContaining("EC2 reports no GPU")]),
  ]);
});

test("a new cluster starts on 1.36, and 1.32 is still offered", () => {
  expect(resolve(oneCluster()).cluster.kubernetesVersion).toBe("1.36");
  expect(resolve(oneCluster('kubernetesVersion: "1.32"')).warnings).toEqual([]);
});

test.each([
  "volumeIops: 3000",
  "volumeSize: 160, volumeIops: 80000",
  "volumeType: io1, volumeSize: 1280, volumeIops: 64000",
  "volumeType: io2, volumeSize: 65536, volumeIops: 256000",
  "volumeType: gp2, volumeSize: 16384",
])("EBS takes %s", (keys) => {
  expect(faultsIn(oneCluster(`nodePools: { general: { ${keys} } }`))).toEqual([]);
});

describe("partitions", () => {
  const REGIONS = [
    ["eu-west-1", "aws"],
    ["cn-north-1", "aws-cn"],
    ["us-gov-west-1", "aws-us-gov"],
    ["eusc-de-east-1", "aws-eusc"],
    ["us-iso-east-1", "aws-iso"],
    ["us-isob-east-1", "aws-iso-b"],
    ["eu-isoe-west-1", "aws-iso-e"],
    ["us-isof-south-1", "aws-iso-f"],
  ];

  test.each(REGIONS)("every ARN in %s starts with arn:%s:", (region, partition) => {
    const files = rendered(oneCluster(`admins: ["arn:${partition}:iam::111122223333:role/a"]`, region));
    const terraform = Object.entries(files).flatMap(([path, text]) => (path.endsWith(".tf") ? text : []));
    expect(new Set(terraform.join().match(/arn:aws[a-z-]*:/g))).toEqual(new Set([`arn:${partition}:`]));
  });

  test.each(REGIONS.slice(1))("%s refuses a commercial ARN", (region, partition) => {
    expect(faultsIn(oneCluster('admins: ["arn:aws:iam::111122223333:role/a"]', region))).toMatchObject([
      { fix: `ARNs there start with arn:${partition}:.` },
    ]);
  });

  test("a region of no known partition takes any ARN", () => {
    expect(partitionOf("xx-new-east-1")).toBe("aws");
    expect(faultsIn(oneCluster('admins: ["arn:aws-new:iam::111122223333:role/a"]', "xx-new-east-1"))).toEqual([]);
  });
});
