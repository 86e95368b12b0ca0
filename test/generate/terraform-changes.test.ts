// What changes of zones, versions and reservations do to a cluster that runs.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { manifestsIn } from "../manifests/samples";
import { faultsIn, rendered, resolve } from "../support/config";
import { changed, configOf, EKS, generatedRepo, POOL } from "./generated-repo";

const ZONES = "terraform/c/node-only-zones.tf";
const HPC_POOL = POOL.replace("general", "hpc");
const SMALL = { instanceTypes: ["m6i.large"] };
const hpcIn = (zone: string) => ({
  instanceTypes: ["c5n.18xlarge"],
  efa: true,
  availabilityZones: [`us-west-2${zone}`],
});
const listMessages = ({ warnings }) => warnings.map(({ message }) => message).join("\n");

describe("node-only zones", () => {
  test("come and go without moving another's subnet, or reaching nodes that do not name them", async () => {
    const repo = await generatedRepo();
    const readRange = (zone: string) => new RegExp(`"${zone}"\\s+cidr_block += "(.*)"`).exec(repo.read(ZONES))?.[1];
    const first = await repo.generate({ nodeOnlyZones: ["us-west-2d"] });
    expect(first).toMatchObject({ outcome: "written", destroys: [], warnings: [] });
    expect(changed(first).map(({ path }) => path)).toEqual(["kubernetes/c/README.md", ZONES, "terraform/c/vpc.tf"]);

    const local = "us-west-2-lax-1a";
    expect(await repo.generate({ nodeOnlyZones: [local, "us-west-2d"] })).toMatchObject({ destroys: [] });
    expect([readRange("us-west-2d"), readRange(local)]).toEqual(["10.0.192.0/19", "10.0.160.0/19"]);

    const nodePools = { far: { availabilityZones: ["us-west-2e"] } };
    const used = await repo.generate(
      { nodeOnlyZones: [local, "us-west-2d", "us-west-2e"], nodePools },
      { dryRun: true },
    );
    expect(listMessages(used)).toMatch(/Terraform goes first, .* need aws_subnet.zone_us-west-2e$/);

    expect((await repo.generate({ nodeOnlyZones: [local] })).destroys).not.toEqual([]);
    await repo.generate(undefined, { allowDestroy: true });
    expect([readRange("us-west-2d"), readRange(local)]).toEqual([undefined, "10.0.160.0/19"]);
  });

  test("of an existing VPC stay out of the control plane and of other pools", () => {
    const subnets = { "us-west-2a": "subnet-aaaa", "us-west-2b": "subnet-bbbb", "us-west-2d": "subnet-dddd" };
    const requirements = [{ key: "topology.kubernetes.io/zone", operator: "In", values: ["us-west-2d"] }];
    const vpc = { id: "vpc-aaaa", subnets: { private: subnets } };
    const files = rendered(configOf({ vpc, nodeOnlyZones: ["us-west-2d"], nodePools: { hpc: { requirements } } }));
    const holders = Object.keys(files).filter((path) => files[path].includes("subnet-dddd"));
    expect(holders).toEqual([ZONES, HPC_POOL]);
  });
});

test("a pool gets a new placement group when the config moves it, and keeps its name otherwise", async () => {
  const repo = await generatedRepo({ nodePools: { hpc: hpcIn("a") } });
  const readName = () => manifestsIn(repo.read(HPC_POOL))[1].spec.placementGroupSelector.name;
  expect(readName()).toBe("c-pool-hpc");
  repo.edit(HPC_POOL, "- us-west-2a", "- us-west-2b");
  expect(changed(await repo.generate())).toEqual([]);
  repo.edit(HPC_POOL, "- us-west-2b", "- us-west-2a");

  const moved = await repo.generate({ nodePools: { hpc: hpcIn("b") } });
  expect(moved.destroys).toEqual([]);
  expect(listMessages(moved)).toMatch(
    /need aws_placement_group.pool_hpc_us-west-2b.*aws_placement_group.pool_hpc can go only/,
  );
  expect(repo.read("terraform/c/efa.tf")).toContain(`"${readName()}"`);
  expect(changed(await repo.generate())).toEqual([]);
  rmSync(join(repo.dir, ".gitops"), { recursive: true });
  await repo.generate();
  expect(readName()).toBe("c-pool-hpc_us-west-2b");
});

test("a group that moves is warned of its placement group", async () => {
  const repo = await generatedRepo({ nodeGroups: { hpc: hpcIn("a") } });
  const result = await repo.generate({ nodeGroups: { hpc: hpcIn("b") } }, { allowDestroy: true });
  expect(listMessages(result)).toContain("keeps its placement group");
});

test("a new EFA pool tells which sizes the ordinary pool gives up", async () => {
  const repo = await generatedRepo();
  expect(listMessages(await repo.generate({ nodePools: { hpc: hpcIn("a") } }))).toContain('"general" stops starting');
});

test("an upgrade warns of a capacity block, unless the group is held back", async () => {
  const block = { ...hpcIn("a"), capacityType: "capacity-block", capacityReservation: "cr-aaaa" };
  const repo = await generatedRepo({ kubernetesVersion: "1.35", nodeGroups: { block } });
  const upgrade = (group: object, options = {}) =>
    repo.generate({ kubernetesVersion: "1.36", nodeGroups: { block: group } }, options);
  expect((await upgrade(block, { dryRun: true })).warnings).toMatchObject([
    { message: expect.stringContaining("capacity block"), fix: expect.stringContaining("desiredSize=0") },
  ]);
  expect(await upgrade({ ...block, kubernetesVersion: "1.35" })).toMatchObject({ destroys: [], warnings: [] });
  expect(repo.read(EKS).match(/(?<=kubernetes_version += ")[\d.]+/g)).toEqual(["1.36", "1.35"]);
  expect(changed(await repo.generate())).toEqual([]);
  expect(listMessages(await upgrade({ ...block, kubernetesVersion: "1.34" }, { dryRun: true }))).toContain("goes back");
  expect(listMessages(await upgrade(block))).toContain("capacity block");
});

test.each([
  [{}, undefined],
  [{ capacityReservation: "cr-aaaa" }, { maxUnavailablePercentage: 33, strategy: "minimal" }],
  [
    { capacityReservation: "cr-aaaa", update: { maxUnavailable: 1, strategy: "default" } },
    { maxUnavailable: 1, strategy: "default" },
  ],
])("a group with %j updates as %j", (own, update) => {
  expect(resolve(configOf({ nodeGroups: { g: { ...hpcIn("a"), ...own } } })).cluster.nodeGroups[0].update).toEqual(
    update,
  );
});

test("repair brings the node monitoring agent, unless it is turned off", () => {
  const agent = "eks-node-monitoring-agent";
  const hasAgent = (repair: boolean, addons = {}) =>
    rendered(configOf({ nodeGroups: { g: { ...SMALL, repair } }, addons }))[EKS].includes(agent);
  expect([hasAgent(true), hasAgent(false), hasAgent(true, { [agent]: false })]).toEqual([true, false, false]);
});

test.each([
  [{ nodeOnlyZones: ["us-west-2c"] }, "one of the control plane's zones"],
  [{ nodeOnlyZones: ["us-east-1d"] }, "not a zone of us-west-2"],
  [{ nodeOnlyZones: [..."defgh"].map((letter) => `us-west-2${letter}`) }, "room for 7 zones"],
  [{ availabilityZones: ["us-west-2a", "us-west-2b", "us-west-2-lax-1a"] }, "in the Local Zone"],
  [{ endpoint: { privateCidrs: ["10.1.2.3/16"] } }, "not the start of its range"],
  [{ kubernetesVersion: "1.35", nodeGroups: { g: { ...SMALL, kubernetesVersion: "1.36" } } }, "ahead of"],
  [{ kubernetesVersion: "1.36", nodeGroups: { g: { ...SMALL, kubernetesVersion: "1.32" } } }, "more than 3 minor"],
])("%j is refused", (cluster, message) => {
  expect(faultsIn(configOf(cluster))).toMatchObject([{ message: expect.stringContaining(message) }]);
});
