import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { validateResource } from "../../src/judge/crd/validate";
import { dig } from "../../src/base/data";
import { KUBE_TOOLS, type Kube } from "../support/kube";
import { joinSharedKube } from "../support/kube-shared";
import { lacks, setting } from "../support/tools";
import { nodeClass, nodePool } from "./cluster";

const data = setting("GITOPS_TEST_DATA", "Karpenter's CRDs");
const terms = [{ tags: { "karpenter.sh/discovery": "prod" } }];
const pool = nodePool(
  "p",
  { "kubernetes.io/arch": ["amd64"] },
  { labels: { a: "b" }, taints: [{ key: "a", effect: "NoSchedule" }] },
);
Object.assign(pool.spec, {
  weight: 5,
  limits: { cpu: 64 },
  disruption: {
    consolidateAfter: "5m",
    budgets: [{ nodes: "10%", schedule: "@daily", duration: "1h", reasons: ["Empty"] }],
  },
});
const nodes = nodeClass("c", {
  role: "nodes",
  subnetSelectorTerms: terms,
  securityGroupSelectorTerms: terms,
  tags: { team: "ml" },
  blockDeviceMappings: [{ deviceName: "/dev/xvda", ebs: { volumeSize: "50Gi", volumeType: "gp3" } }],
  kubelet: { imageGCHighThresholdPercent: 80, imageGCLowThresholdPercent: 60, systemReserved: { cpu: "1" } },
});

const pathsIn = (value: unknown, path: string[]): string[][] => [
  path,
  ...(typeof value === "object" ? Object.entries(value).flatMap(([key, inner]) => pathsIn(inner, [...path, key])) : []),
];
const VALUES = [
  undefined,
  null,
  "",
  "x",
  "Never",
  "1h",
  "Exists",
  "Gt",
  "karpenter.sh/nodepool",
  0,
  7,
  101,
  -1,
  true,
  [],
  {},
  { x: "y" },
];

const mutants = (object: { spec: object }) =>
  pathsIn(object.spec, ["spec"])
    .flatMap((path) => VALUES.map((value) => [path, value] as const))
    .map(([path, value]) => {
      const mutant = JSON.parse(JSON.stringify(object));
      dig(mutant, ...path.slice(0, -1))[path.at(-1)] = value;
      return { change: `${path.join(".")} = ${JSON.stringify(value)}`, mutant: JSON.parse(JSON.stringify(mutant)) };
    });

describe.skipIf(!data || lacks(...KUBE_TOOLS))("custom resources and the real API server", () => {
  let kube: Kube, crds;
  beforeAll(async () => {
    const file = JSON.parse(readFileSync(join(data, "crds/karpenter-1.14.1.json"), "utf8"));
    crds = file.items ?? file;
    kube = await joinSharedKube();
    await kube.applyCrds(crds);
  });

  it.each([pool, nodes])("agree on each of a few values in every field of a $kind", async (object) => {
    const [version] = crds.find(({ spec }) => spec.names.kind === object.kind).spec.versions;
    const cases = mutants(object);
    const items = cases.map(({ mutant }, index) => JSON.stringify({ ...mutant, metadata: { name: `m${index}` } }));
    const apply = ["apply", "--server-side", "--dry-run=server", "-o", "name", "-f", "-"];
    const accepted = (await kube.tryKubectl(apply, items.join("\n"))).stdout.match(/(?<=\/m)\d+/g).map(Number);
    const ours = await Promise.all(cases.map(({ mutant }) => validateResource(mutant, version)));
    const disagreements = cases.flatMap(({ change }, index) => {
      const { violations } = ours[index];
      return accepted.includes(index) === (violations.length === 0) ? [] : { change, violations };
    });
    expect(disagreements).toEqual([]);
    expect(accepted.length).toBeGreaterThan(20);
    expect(accepted.length).toBeLessThan(cases.length - 20);
  });
});
