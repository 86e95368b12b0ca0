import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseDocument } from "yaml";
import { example, generateFrom, generateSample, type Manifest } from "../manifests/samples";
import type { Repo } from "../support/repo";
import { listItems } from "./aws/client";
import { listEfaInterfaces, listEfaSecurityGroups, listInterfaces, listNodeGroups } from "./aws/read";
import { NODE_CLASSES } from "./karpenter";
import { describeGpuPod, launchNodeFor, SMALL_POD } from "./pods";
import { bringUp, createCleanUp, type Rehearsal } from "./rehearsal";
import { lacksRehearsal, SCENARIO_MS } from "./settings";

const skip = lacksRehearsal();
const OPTIONS = { timeout: SCENARIO_MS, concurrent: true };
const HUGE_PAGES = { "hugepages-2Mi": "5120Mi" };

function generateWithHpcPool() {
  const config = parseDocument(example("gpu-training.yaml"));
  const pool = { instanceTypes: ["c5n.18xlarge"], efa: true, availabilityZones: ["us-east-2b"], limits: { cpu: 720 } };
  config.setIn(["clusters", "training", "nodePools", "hpc"], pool);
  return generateFrom(String(config));
}

/** Gives the tests of a suite one cluster. */
function shareCluster(title: string, generate: () => Promise<Repo>, key: string) {
  const cleanUp = createCleanUp();
  let rehearsal: Rehearsal;
  beforeAll(async () => {
    rehearsal = await bringUp(`nodes ${title}`, await generate(), key, cleanUp.defer);
  }, SCENARIO_MS);
  afterAll(cleanUp.run);
  return () => rehearsal;
}

/** The security groups on the EFA interfaces of each managed group, and of each class as Karpenter resolved it. */
async function listEfaSets({ aws, api }: Rehearsal) {
  const groups = (await listNodeGroups(aws)).flatMap(({ nodegroupName, template }) => {
    const [first, ...rest] = listEfaInterfaces(template).map(({ securityGroups }) => securityGroups);
    const onAll = first?.filter((id) => rest.every((ids) => ids.includes(id)));
    return onAll ? [{ name: `group ${nodegroupName.replace(/-\d{20}\w+$/, "")}`, securityGroups: onAll }] : [];
  });
  const pools = ((await api.list(NODE_CLASSES)) as Manifest[])
    .filter(({ spec }) => spec.networkInterfaces?.some((one: Manifest) => one.interfaceType === "efa-only"))
    .map(({ metadata, status }) => ({
      name: `pool ${metadata.name}`,
      securityGroups: status.securityGroups.map(({ id }: Manifest) => id) as string[],
    }));
  return [...groups, ...pools];
}

async function expectSharedSecurityGroup(rehearsal: Rehearsal, names: string[]) {
  const [sets, open] = [await listEfaSets(rehearsal), await listEfaSecurityGroups(rehearsal.aws)];
  expect(sets.map(({ name }) => name).sort()).toEqual(names);
  const apart = sets.flatMap((one, index) =>
    sets
      .slice(index)
      .filter((other) => !open.some((id) => one.securityGroups.includes(id) && other.securityGroups.includes(id)))
      .map((other) => `${one.name} and ${other.name}`),
  );
  expect(apart, "node sets between which EFA cannot pass").toEqual([]);
}

/** `interfaces` are `card/device type`. */
async function expectEfaTemplate({ aws }: Rehearsal, template: Manifest, pool: string, interfaces: string[]) {
  const found = listInterfaces(template);
  expect(found.map(({ card, device, type }) => `${card}/${device} ${type}`)).toEqual(interfaces);

  const { groupId, groupName } = template.placement;
  const placementGroups = listItems((await aws.ec2("DescribePlacementGroups")).placementGroupSet);
  const placementGroup = placementGroups.find((one) => one.groupId === groupId || one.groupName === groupName);
  expect(placementGroup).toMatchObject({ strategy: "cluster", groupName: expect.stringContaining(`pool-${pool}`) });

  const system = (await listNodeGroups(aws)).find(({ nodegroupName }) => nodegroupName.startsWith("system"));
  const shared = listItems(system.template.securityGroupIdSet);
  const open = await listEfaSecurityGroups(aws);
  expect(shared).not.toEqual([]);
  for (const { securityGroups } of found) {
    expect(securityGroups, "the groups that all nodes share").toEqual(expect.arrayContaining(shared));
    expect(
      securityGroups.filter((id) => open.includes(id)),
      "a group that lets EFA through",
    ).not.toEqual([]);
  }
}

const EFA_POOLS = [
  {
    title: "gpu preset",
    generate: () => generateSample("gpu preset"),
    key: "research",
    pool: "gpu-efa",
    gpus: 1,
    interfaces: ["0/0 interface", "0/1 efa-only"],
    sets: ["group gpu", "pool gpu-efa"],
  },
  {
    title: "gpu-training with an hpc pool",
    generate: generateWithHpcPool,
    key: "training",
    pool: "burst",
    gpus: 8,
    interfaces: ["0/0 interface", "0/1 efa-only", "1/0 efa-only", "2/0 efa-only", "3/0 efa-only"],
    sets: ["group p5", "group p5en-block", "pool burst", "pool hpc"],
  },
];

for (const { title, generate, key, pool, gpus, interfaces, sets } of EFA_POOLS) {
  describe.skipIf(skip)(title, OPTIONS, () => {
    const cluster = shareCluster(title, generate, key);
    const efa = interfaces.length - 1;

    test.sequential("a small pod gets a node from general", async () => {
      expect((await launchNodeFor(cluster(), "small", SMALL_POD)).pool).toBe("general");
    });

    test.sequential.for([
      ["GPUs and EFA", {}],
      ["GPUs, EFA and huge pages", HUGE_PAGES],
    ] as const)("a pod that asks for %s gets a node from the EFA pool", async ([asks, more]) => {
      const name = asks.toLowerCase().replace(/\W+/g, "-");
      const node = await launchNodeFor(cluster(), name, describeGpuPod(gpus, efa, more));
      expect(node.pool).toBe(pool);
      await expectEfaTemplate(cluster(), node.template, pool, interfaces);
    });

    if (sets.includes("pool hpc")) {
      test.sequential("a job that asks only for EFA, and tolerates nothing, still gets a node from hpc", async () => {
        const node = await launchNodeFor(cluster(), "mpi", { limits: { cpu: 32, "vpc.amazonaws.com/efa": 1 } });
        expect(node.pool).toBe("hpc");
        await expectEfaTemplate(cluster(), node.template, "hpc", ["0/0 interface", "0/1 efa-only"]);
      });
    }

    test.sequential("any two EFA node sets share a security group", () => expectSharedSecurityGroup(cluster(), sets));
  });
}
