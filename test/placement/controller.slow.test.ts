import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { check } from "../../src/commands/check";
import { eksModule, prod, workload } from "../check/cluster";
import { treeOf } from "../flux/manifests";
import { eventually, KUBE_TOOLS, startKube, type TestKube } from "../support/kube";
import { lacks } from "../support/tools";
import { runOver } from "../support/runs";

const [GROUPS, DAEMONS] = [16, 240];
const EFFECTS = { NoSchedule: "NO_SCHEDULE", NoExecute: "NO_EXECUTE", PreferNoSchedule: "PREFER_NO_SCHEDULE" };
const BUILT_IN = ["not-ready", "disk-pressure", "network-unavailable"].map((name) => `node.kubernetes.io/${name}`);

const effect = fc.constantFrom(...Object.keys(EFFECTS));
const taintKey = fc.constantFrom("team", "nvidia.com/gpu", "dedicated", ...BUILT_IN);
const taintValue = fc.constantFrom("", "ml", "true");
const labelKey = fc.constantFrom("tier", "example.com/rank", "disk");
const labelValue = fc.constantFrom("a", "b", "", "3", "12");
const some = <T>(item: fc.Arbitrary<T>, maxLength: number, minLength = 0) => fc.array(item, { minLength, maxLength });

const group = fc.record({
  labels: fc.dictionary(labelKey, labelValue),
  taints: fc.uniqueArray(fc.record({ key: taintKey, value: taintValue, effect }), {
    maxLength: 2,
    selector: (taint) => taint.key + taint.effect,
  }),
});

const toleration = fc.oneof(
  { weight: 3, arbitrary: fc.record({ key: taintKey, value: taintValue, effect }, { requiredKeys: ["key"] }) },
  { weight: 1, arbitrary: fc.record({ key: taintKey, operator: fc.constant("Equal"), value: taintValue }) },
  {
    weight: 4,
    arbitrary: fc.record({ key: taintKey, operator: fc.constant("Exists"), effect }, { requiredKeys: ["operator"] }),
  },
);

const expression = fc.oneof(
  fc.record({ key: labelKey, operator: fc.constantFrom("In", "NotIn"), values: some(labelValue, 3, 1) }),
  fc.record({ key: labelKey, operator: fc.constantFrom("Exists", "DoesNotExist") }),
  fc.record({ key: labelKey, operator: fc.constantFrom("Gt", "Lt"), values: fc.constantFrom(["3"], ["5"], ["12"]) }),
);

const affinity = some(fc.record({ matchExpressions: some(expression, 2) }), 3, 1).map((nodeSelectorTerms) => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
}));

const pod = fc.record({
  tolerations: some(toleration, 4),
  hostNetwork: fc.boolean(),
  nodeSelector: fc.option(fc.dictionary(labelKey, labelValue, { maxKeys: 1 }), { nil: undefined, freq: 2 }),
  affinity: fc.option(affinity, { nil: undefined, freq: 4 }),
});

describe.skipIf(lacks(...KUBE_TOOLS, "kustomize"))("placement and the real DaemonSet controller", () => {
  let kube: TestKube;
  beforeAll(async () => void (kube = await startKube({ controllers: ["daemonset"] })));
  afterAll(() => kube?.stop());

  it(`agree on ${DAEMONS} seeded DaemonSets over ${GROUPS} seeded node groups`, async () => {
    const groups = fc.sample(group, { numRuns: GROUPS, unbiased: true });
    const daemons = fc
      .sample(pod, { numRuns: DAEMONS, unbiased: true })
      .map((spec, index) => JSON.parse(JSON.stringify(workload("DaemonSet", `d${index}`, spec))));

    await kube.apply(
      groups.map(({ labels, taints }, index) => ({
        ...{ apiVersion: "v1", kind: "Node" },
        metadata: { name: `g${index}`, labels },
        spec: { taints },
      })),
    );
    await kube.apply(daemons);

    const inTerraform = groups.map(({ labels, taints }, index) => [
      `g${index}`,
      { labels, taints: { ...taints.map((taint) => ({ ...taint, effect: EFFECTS[taint.effect] })) } },
    ]);
    const files = prod(daemons, { "terraform/eks.tf": eksModule(Object.fromEntries(inTerraform)) });
    const { placement } = await check(runOver(treeOf(files), { offline: true }));
    const ours = placement.flatMap(({ workload, runsOn }) => runsOn.map((set) => `${workload} ${set}`)).sort();

    await eventually("a pod wherever the controller wants one", async () => {
      const { items } = await kube.get("daemonsets");
      return items.every(
        ({ status }) => status.observedGeneration && status.currentNumberScheduled === status.desiredNumberScheduled,
      );
    });
    const theirs = (await kube.get("pods")).items.map(({ metadata, spec }) => {
      const [term] = spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms;
      return `DaemonSet/default/${metadata.labels.app} nodeGroup/${term.matchFields[0].values[0]}`;
    });

    expect(placement).toHaveLength(DAEMONS);
    expect(placement.filter((row) => row.undecided ?? row.partly)).toEqual([]);
    expect(ours).toEqual([...new Set(theirs)].sort());
    // Agreement means little unless both answers are common.
    expect(ours.length / (GROUPS * DAEMONS)).toBeGreaterThan(0.15);
    expect(ours.length / (GROUPS * DAEMONS)).toBeLessThan(0.85);
  });
});
