import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { efaInterfaces } from "../../src/model/cluster/hardware";
import { allInstanceTypes, familyTraits, instanceType } from "../../src/model/facts/instance-types";
import { generatedRepo, POOL } from "../generate/generated-repo";
import { faultsIn, oneCluster, resolve } from "../support/config";
import { lacksRelease, RELEASED_COMMITS } from "../support/released";
import { PROJECT } from "../support/run";

const EFA = "efa: true, availabilityZones: us-west-2a";
const [FIRST_RELEASE] = RELEASED_COMMITS;

const spell = (interfaces: ReturnType<typeof efaInterfaces>) =>
  interfaces.map(({ card, device, type }) => `${card}/${device} ${type}`);

test.each([
  ["m5.large", { memoryMiB: 8192, gpus: 0, neuronDevices: 0, podInterfaces: 3, maxPods: 29, efaCards: [] }],
  ["p5.48xlarge", { gpus: 8, fractionalGpu: false, efaInterfaces: 32, maxPods: 100 }],
  ["g6f.large", { gpus: 0, fractionalGpu: true }],
  ["trn3.48xlarge", { device: "neuron", gpus: 0, neuronDevices: 16, efaInterfaces: 16 }],
  ["p6e-gb200.36xlarge", { architecture: "arm64", gpus: 4, networkCards: 17, maxPods: undefined }],
])("the table describes %s", (name, figures) => {
  expect(instanceType(name)).toMatchObject(figures);
});

test.each(["nodeGroups", "nodePools"] as const)("p6e-gb200 in %s has no EFA on card 0", (key) => {
  const { cluster, warnings } = resolve(oneCluster(`${key}: { s: { instanceTypes: p6e-gb200.36xlarge, ${EFA} } }`));
  const odd = [1, 3, 5, 7, 9, 11, 13, 15].map((card) => `${card}/0 efa-only`);
  expect(spell(cluster[key].find(({ name }) => name === "s")!.networkInterfaces)).toEqual(["0/0 interface", ...odd]);
  expect(warnings).toEqual([]);
});

describe("a type that the table gained later", () => {
  test.each(["trn2u.48xlarge", "trn3.48xlarge"])("gives a new pool of %s every interface", (type) => {
    const { cluster, warnings } = resolve(oneCluster(`nodePools: { general: { instanceTypes: ${type}, ${EFA} } }`));
    expect([cluster.nodePools[0].networkInterfaces.length, warnings]).toEqual([17, []]);
  });

  test("leaves a running pool its one interface, and tells how to get the others", async () => {
    const ofType = (type: string) => ({
      nodePools: { general: { instanceTypes: [type], efa: true, availabilityZones: ["us-west-2a"] } },
    });
    const repo = await generatedRepo(ofType("trn2.3xlarge"));
    await repo.generate(ofType("trn2u.48xlarge"));
    expect(await repo.generate()).toMatchObject({
      outcome: "unchanged",
      warnings: [{ message: expect.stringContaining("one of the 16"), fix: expect.stringContaining("cards 1 to 15") }],
    });
    expect(repo.read(POOL).match(/interfaceType: efa-only/g)).toHaveLength(1);
  });

  test("gives a pool that only has requirements no taint, label or larger volume", () => {
    const requirement = "{ key: karpenter.k8s.aws/instance-family, operator: In, values: [trn3] }";
    const { cluster } = resolve(oneCluster(`nodePools: { p: { requirements: [${requirement}] } }`));
    const { taints, labels, volume, expireAfter } = cluster.nodePools.find(({ name }) => name === "p")!;
    expect([taints, labels, volume.size, expireAfter]).toEqual([[], {}, 50, "720h"]);
  });

  test.each([
    ["[p5en.48xlarge, p7-rubin.48xlarge]", "mixes network card counts"],
    ["[r9g.48xlarge, r9g.large]", "has no EFA interface"],
  ])("only warns of the list %s, which can be running", (types, words) => {
    const { warnings } = resolve(oneCluster(`nodePools: { p: { instanceTypes: ${types}, ${EFA} } }`));
    expect(warnings).toMatchObject([{ message: expect.stringContaining(words) }]);
  });

  test("is refused where no node can start", () => {
    expect(faultsIn(oneCluster(`nodePools: { p: { instanceTypes: r9g.large, ${EFA} } }`))).toMatchObject([
      { fix: "The smallest r9g with EFA is r9g.48xlarge." },
    ]);
  });
});

// A refresh of the table that fails here would replace the nodes of running clusters.
describe.skipIf(lacksRelease(FIRST_RELEASE))("against the first release's table", () => {
  const readReleased = (): Record<string, { arch: string; device?: string; sizes: Record<string, number[]> }> =>
    JSON.parse(
      execFileSync("git", ["show", `${FIRST_RELEASE}:src/facts/instance-types.json`], { cwd: PROJECT }).toString(),
    );

  test("its types keep their hardware and EFA cards, and no other passes for one of them", () => {
    const released = Object.entries(readReleased()).flatMap(([family, { arch, device, sizes }]) =>
      Object.entries(sizes).map(([size, [, efa = 0, cards = 1]]) => [
        `${family}.${size}`,
        [arch, device, Array.from({ length: efa }, (_, index) => cards - efa + index)],
      ]),
    );
    const current = allInstanceTypes()
      .filter(({ addedLater }) => !addedLater)
      .map(({ name, architecture, device, efaCards }) => [name, [architecture, device, efaCards]]);
    expect(Object.fromEntries(current)).toEqual(Object.fromEntries(released));
  });

  test("a later family has the labels, taint, volume and image that its name gave it, but for a Mac", () => {
    const released = readReleased();
    const misjudged = allInstanceTypes().filter(({ name, architecture, device }) => {
      const [family] = name.split(".");
      const guess = familyTraits(`${family}-unlisted.large`);
      return !(family in released) && (guess.architecture !== architecture || guess.device !== device);
    });
    expect(misjudged.map(({ name }) => name)).toEqual(["mac-m3ultra.metal"]);
  });

  test("a later type gets other interfaces only where EC2 has no room for those that it had", () => {
    const later = allInstanceTypes().flatMap(({ name, addedLater, efaCards }) =>
      addedLater && efaCards.length > 0 ? name : [],
    );
    const inPool = (name: string) => spell(efaInterfaces("nodePool", [name], 1)).join();
    expect(later.filter((name) => inPool(name) !== "0/0 interface,0/1 efa-only")).toEqual(["p6e-gb200.36xlarge"]);
    // The four storage types have two cards, and allow one EFA interface.
    expect(later.filter((name) => efaInterfaces("nodeGroup", [name]).length > 0)).toEqual([
      "i9g.48xlarge",
      "i9g.metal-48xl",
      "i9ge.48xlarge",
      "i9ge.metal-48xl",
      "p6e-gb200.36xlarge",
    ]);
  });
});
