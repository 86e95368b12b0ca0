import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { eventually, KUBE_TOOLS, startKube, type TestKube } from "../support/kube";
import { openApi, type Api } from "../support/kube-api";
import { lacks } from "../support/tools";
import { ask, daemon, EFA, GPU, pod, tolerate, TYPE } from "./pods";
import { seedContainers } from "./seeded";

const [PODS, DECIDED] = [280, 200];
const DISK = 100;

/** From EC2's own description of each type, so that nothing here comes from the code under test. */
const TYPES = [
  { name: "t3.medium", cpus: 2, memory: 4096, pods: 17, gpus: 0, efa: 0 },
  { name: "m6i.xlarge", cpus: 4, memory: 16_384, pods: 58, gpus: 0, efa: 0 },
  { name: "c5n.18xlarge", cpus: 72, memory: 196_608, pods: 250, gpus: 0, efa: 1 },
  { name: "g5.12xlarge", cpus: 48, memory: 196_608, pods: 250, gpus: 4, efa: 0 },
  { name: "g6.xlarge", cpus: 4, memory: 16_384, pods: 58, gpus: 1, efa: 0 },
  { name: "p5.48xlarge", cpus: 192, memory: 2_097_152, pods: 100, gpus: 8, efa: 32 },
];
type Type = (typeof TYPES)[number];

const AGENT = { cpu: 130, memory: 256 };
/** The CNI and kube-proxy. */
const ADDONS_CPU = 150;
const nameGroup = ({ name }: Type) => name.replace(".", "-");

/** What nodeadm leaves of a machine whose kernel keeps a typical 4% of the memory. */
function describeAllocatable({ cpus, memory, pods, gpus, efa }: Type) {
  const reserved = 60 + 10 + (cpus > 2 ? 10 : 0) + Math.max(0, cpus - 4) * 2.5;
  const left = Math.floor(memory * 0.96) - (255 + 11 * pods) - 100;
  return { cpu: cpus * 1000 - reserved, memory: left, disk: DISK * 0.9 - 2, gpus, efa };
}

function seedCase(type: Type) {
  const { cpu, memory, ...rest } = describeAllocatable(type);
  const free = { ...rest, cpu: cpu - AGENT.cpu - ADDONS_CPU, memory: memory - AGENT.memory };
  const placing = fc.oneof(
    { weight: 8, arbitrary: fc.constant(tolerate("team")) },
    {
      weight: 2,
      arbitrary: fc
        .constantFrom(...TYPES, type)
        .map(({ name }) => ({ ...tolerate("team"), nodeSelector: { [TYPE]: name } })),
    },
    { weight: 1, arbitrary: fc.constant({}) },
  );
  return fc
    .tuple(seedContainers(free, Math.ceil(type.memory * 0.05)), placing)
    .map(([a, b]) => ({ type, spec: { ...a, ...b } }));
}

describe.skipIf(lacks(...KUBE_TOOLS, "kustomize"))("fit on node groups and the real scheduler", () => {
  let kube: TestKube;
  let api: Api;
  beforeAll(async () => {
    kube = await startKube({ scheduler: true });
    api = await openApi(kube);
  });
  afterAll(() => {
    api?.close();
    return kube?.stop();
  });

  /** Each pod has a node of its own, on which the daemons run already. */
  async function submit({ type, spec }: { type: Type; spec: { nodeSelector?: object } }, name: string) {
    const { cpu, memory, disk } = describeAllocatable(type);
    const allocatable = {
      cpu: `${cpu}m`,
      memory: `${memory}Mi`,
      "ephemeral-storage": `${disk}Gi`,
      pods: type.pods,
      [GPU]: type.gpus,
      [EFA]: type.efa,
    };
    const taints = type.gpus > 0 ? [{ key: "team", effect: "NoSchedule" }] : [];
    await api.create("/api/v1/nodes", {
      metadata: { name, labels: { [TYPE]: type.name, case: name } },
      spec: { taints },
      status: { allocatable, capacity: allocatable },
    });
    const daemons = pod(
      `daemons-${name}`,
      { cpu: `${AGENT.cpu + ADDONS_CPU}m`, memory: `${AGENT.memory}Mi` },
      { nodeName: name },
    );
    await api.create("/api/v1/namespaces/default/pods", daemons);
    return pod(name, {}, { ...spec, nodeSelector: { ...spec.nodeSelector, case: name } });
  }

  it(`agree on at least ${DECIDED} seeded pods`, async () => {
    const cases = fc.sample(fc.oneof(...TYPES.map(seedCase)), { numRuns: PODS, unbiased: true });
    const pods = await Promise.all(cases.map((one, index) => submit(one, `p${index}`)));

    const groups = TYPES.map((type) => [
      nameGroup(type),
      {
        instance_types: [type.name],
        enable_efa_support: type.efa > 0,
        taints: type.gpus > 0 ? { team: { key: "team", effect: "NO_SCHEDULE" } } : {},
        block_device_mappings: { root: { device_name: "/dev/xvda", ebs: { volume_size: DISK } } },
      },
    ]);
    const agent = daemon("agent", { cpu: `${AGENT.cpu}m`, memory: `${AGENT.memory}Mi` }, tolerate("team"));
    const written = cases.map(({ spec }, index) => pod(`p${index}`, {}, spec));
    const { row } = await ask(Object.fromEntries(groups), [agent, ...written], "", true);

    for (const one of pods) await api.create("/api/v1/namespaces/default/pods", one);
    const bound = await eventually("a verdict on each pod", async () => {
      const listed = (await api.list("/api/v1/pods")).filter(({ metadata }) => !metadata.name.startsWith("daemons"));
      const isJudged = ({ status }) => status.conditions?.some(({ type }) => type === "PodScheduled");
      return (
        listed.every(isJudged) && new Set(listed.flatMap(({ metadata, spec }) => (spec.nodeName ? metadata.name : [])))
      );
    });

    const decided = cases
      .map((one, index) => ({
        ...one,
        row: row(`p${index}`),
        theirs: bound.has(`p${index}`),
        id: `nodeGroup/${nameGroup(one.type)}`,
      }))
      .filter(({ row, id }) => !row.undecided?.includes(id));
    expect(decided.filter(({ row, id, theirs }) => row.runsOn.includes(id) !== theirs)).toEqual([]);
    expect(decided.length).toBeGreaterThanOrEqual(DECIDED);
    // Agreement means little unless both answers are common.
    const fitting = decided.filter(({ theirs }) => theirs).length;
    expect(Math.min(fitting, decided.length - fitting)).toBeGreaterThan(40);
  });
});
