import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import semver from "semver";
import { describe, expect, test } from "vitest";
import { firstEfaChartFor } from "../../src/model/facts/efa-chart";
import { instanceType } from "../../src/model/facts/instance-types";
import { supportedKubernetes } from "../../src/model/facts/karpenter";
import { eksImageRegistry, REGIONS } from "../../src/model/facts/regions";
import { folderAt, tempDir } from "../support/repo";
import { PROJECT, run } from "../support/run";
import { setting } from "../support/tools";
import { compareReleases } from "../../src/base/versions";

const data = setting("GITOPS_TEST_DATA", "upstream's tables");
const upstream = (name: string) => JSON.parse(readFileSync(join(data!, `${name}.json`), "utf8"));

describe.skipIf(!data)("our tables agree with upstream's on", () => {
  test("instance types", () => {
    for (const [name, { arch, vcpu, memMiB, efa = 0, cards = 1, gpuMfr, gpus = 0, neuron = 0 }] of Object.entries(
      upstream("ec2-instance-types").types,
    )) {
      const device = neuron ? "neuron" : gpuMfr?.toLowerCase();
      expect(instanceType(name)).toMatchObject({
        name,
        architecture: arch,
        vcpus: vcpu,
        efaInterfaces: efa,
        // EC2 has since come to describe a second card on these.
        networkCards: /^(i7ie|i8ge)\.(48xlarge|metal-48xl)$/.test(name) ? 2 : cards,
        device,
        memoryMiB: memMiB,
        gpus,
        fractionalGpu: gpuMfr !== undefined && gpus === 0,
        neuronDevices: neuron,
      });
    }
  });

  test("the first EFA chart for each type", () => {
    const { firstListedIn } = upstream("efa-chart-instance-types");
    expect(Object.fromEntries(Object.keys(firstListedIn).map((type) => [type, firstEfaChartFor(type)]))).toEqual(
      firstListedIn,
    );
  });

  test("each region's registry", () => {
    expect(Object.fromEntries(REGIONS.map((region) => [region, eksImageRegistry(region)]))).toEqual(
      upstream("eks-ecr-registries").registries,
    );
  });

  test("the Kubernetes versions of each Karpenter", () => {
    for (const { from, minKubernetes, maxKubernetes } of upstream("karpenter-compatibility").rows) {
      expect([from, supportedKubernetes(from)]).toEqual([from, { min: minKubernetes, max: maxKubernetes }]);
    }
  });
});

test("releases are ordered as semver orders them", () => {
  const release = fc
    .tuple(fc.constantFrom("", "v"), fc.nat(2), fc.nat(12), fc.nat(12))
    .map(([v, ...parts]) => v + parts.join("."));
  fc.assert(fc.property(release, release, (a, b) => Math.sign(compareReleases(a, b)) === semver.compare(a, b)));
});

describe("the script that refreshes the instance table", () => {
  const refresh = (cwd: string) =>
    run(process.execPath, [join(PROJECT, "scripts/refresh-instance-types.mjs"), "aws.json", "--table", "table.json"], {
      cwd,
    });
  const OLD = '{ "m1": { "arch": "amd64", "sizes": { "small": [1] } } }';

  test("adds the types that AWS describes, and keeps the others", async () => {
    const folder = folderAt(tempDir());
    const described = {
      InstanceType: "p9.48xlarge",
      ProcessorInfo: { SupportedArchitectures: ["i386", "x86_64"] },
      VCpuInfo: { DefaultVCpus: 192 },
      MemoryInfo: { SizeInMiB: 4096 },
      GpuInfo: { Gpus: [{ Manufacturer: "NVIDIA", Count: 8 }] },
      NetworkInfo: {
        EfaSupported: true,
        MaximumNetworkCards: 3,
        EfaInfo: { MaximumEfaInterfaces: 2 },
        Ipv4AddressesPerInterface: 50,
        NetworkCards: [0, 1, 2].map((card) => ({
          NetworkCardIndex: card,
          MaximumNetworkInterfaces: 4 - card,
          InterfaceTypes: card === 0 ? ["interface"] : ["efa-only"],
        })),
      },
    };
    folder.write({ "table.json": OLD, "aws.json": JSON.stringify({ InstanceTypes: [described] }) });
    await refresh(folder.dir);
    expect(JSON.parse(folder.read("table.json"))).toEqual({
      ...JSON.parse(OLD),
      p9: {
        arch: "amd64",
        device: "nvidia",
        added: ["48xlarge"],
        sizes: { "48xlarge": [192, 4096, 4, 50, 8, 2, 3, [1, 2]] },
      },
    });
  });

  test("leaves the table alone when the input is something else", async () => {
    const folder = folderAt(tempDir());
    folder.write({ "table.json": OLD, "aws.json": "{}" });
    expect([(await refresh(folder.dir)).code, folder.read("table.json")]).toEqual([2, OLD]);
  });
});
