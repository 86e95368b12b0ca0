import { describe, expect, test } from "vitest";
import { faultsIn, oneCluster, resolve } from "../support/config";
import { EFA, EXISTING, group, listTypes, ofFamily, pool, REFUSED, ROLE, small } from "./refused";

const WARNED: [string, string, string][] = [
  [pool("limits: { cpu: 64, gpu: 8 }"), "8", "limits nothing"],
  [group("instanceTypes: p9.48xlarge"), "p9", "not in our table"],
  [group("instanceTypes: m6i.larg"), "m6i", "Did you mean m6i.large"],
  [group("instanceTypes: p5.48xlarge, efa: true"), "true", "takes us-west-2a"],
  [pool("instanceTypes: [m7g.large, a1.large]"), "a1", "AL2023 does not run"],
  [pool("instanceTypes: [g6.xlarge, g7.2xlarge], amiVersion: v20260724"), "v2026", "does not support g7"],
  [pool("instanceTypes: [g6.xlarge, g6f.large]"), "g6f", "Put it in a node group"],
  [pool(`taints: [], ${ofFamily("gr6f")}`), "[{ key", "EC2 reports no GPU"],
  [group("instanceTypes: p5.48xlarge, desiredSize: 2"), "2", "starts with 2 nodes"],
  [group("instanceTypes: trn1.2xlarge, minSize: 1"), "1 }", "before it installs CoreDNS"],
  [small("capacityReservation: cr-0123abcd, availabilityZones: us-west-2a, minSize: 1"), "1 }", "its reservation"],
  ['kubernetesVersion: "1.31"', '"1.31', "no longer offers"],
  ['kubernetesVersion: "1.40"', '"1.40', "newer than our tables"],
  ["apps: { karpenter: { version: 1.99.0 } }", "1.99", "newer than our tables"],
  ['kubernetesVersion: "1.34"\napps: { karpenter: { version: 1.8.4 } }', "1.8.4", "bad release"],
  ["addons: { coredns: false }", "false", "cannot resolve names"],
  ["addons: { vpc-cni: false }", "false", "NotReady"],
  ["addons: { kube-proxy: false }", "false", "Services"],
  [`apps: { nvidia-device-plugin: false }\n${pool("instanceTypes: g6.xlarge")}`, "false", "has nodes that need it"],
  ["apps: { karpenter: { values: { settings: { clusterName: other } } } }", "other", "its name in AWS"],
  ["apps: { karpenter: { values: { controller: { env: [] } } } }", "[]", "AWS_REGION"],
  [`${EXISTING}\n${pool("capacityTypes: spot")}`, "karpenter", "interruption queue"],
  [`terraform: false\nadmins: [${ROLE}]`, "[arn", "no effect"],
];

function expectOne(text: string, faults, place: string, words: string) {
  expect(faults.map(({ message, fix }) => `${message} ${fix}`)).toEqual([expect.stringContaining(words)]);
  const [{ line, column, fix }] = faults;
  expect(text.split("\n")[line - 1].slice(column - 1, column - 1 + place.length)).toBe(place);
  expect(fix).not.toBe("");
}

describe("a config that would fail later", () => {
  test.each(REFUSED)("is refused: %s", (body, place, words) => {
    expectOne(oneCluster(body), faultsIn(oneCluster(body)), place, words);
  });

  test("gets every fault at once, in the order of its lines", () => {
    const faults = faultsIn(
      oneCluster(["vpc: { cidr: 10.0.0.0/24 }", small("minSize: 3, maxSize: 2"), "apps: { a: {} }"].join("\n")),
    );
    expect(faults.map(({ line }) => line)).toEqual([5, 6, 7]);
  });

  test("gets a fault under defaults once", () => {
    const text =
      "apiVersion: gitops-init/v1\ndefaults: { region: us-west-2, vpc: { cidr: 10.0.0.0/24 } }\nclusters: { a: {}, b: {} }";
    expect(faultsIn(text)).toMatchObject([{ line: 2 }]);
  });

  test.each([
    [
      "defaults: { region: us-west-2, terraform: { backend: { bucket: state, key: k } } }\nclusters: { a: {}, b: {} }",
      "one Terraform state",
    ],
    ["defaults: { region: us-west-2 }\nclusters: { a: { name: x }, A: { name: z } }", "share folders"],
    ["clusters: { a: {} }", "has no region"],
  ])("is refused across clusters: %s", (text, words) => {
    expect(faultsIn(`apiVersion: gitops-init/v1\n${text}`)).toMatchObject([
      { message: expect.stringContaining(words) },
    ]);
  });
});

describe("a config that only may fail", () => {
  test.each(WARNED)("gets a warning: %s", (body, place, words) => {
    expectOne(oneCluster(body), resolve(oneCluster(body)).warnings, place, words);
  });

  test("gets one for a region newer than the table, and keeps the chart's own image", () => {
    const { warnings, cluster } = resolve(oneCluster("", "eu-east-9"));
    expect(warnings).toMatchObject([{ line: 4, message: expect.stringContaining("not in our table") }]);
    expect(cluster.apps[0].values.image).toBeUndefined();
  });

  test.each([
    group(`instanceTypes: [${listTypes(20)}]`),
    group("instanceTypes: g6f.large"),
    group("instanceTypes: g7.2xlarge"),
    group("instanceTypes: a1.large, amiFamily: bottlerocket"),
    pool("instanceTypes: g7e.2xlarge, amiVersion: v20260724"),
    `terraform: false\n${group("instanceTypes: a1.large")}`,
    `terraform: false\n${group("instanceTypes: g6.xlarge, minSize: 2, taints: []")}`,
  ])("gets none for %s", (body) => {
    expect(resolve(oneCluster(body)).warnings).toEqual([]);
  });

  test("gets none when nothing is amiss", () => {
    expect(resolve(oneCluster(group(`instanceTypes: p5.48xlarge, ${EFA}`))).warnings).toEqual([]);
  });
});
