import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fillSlots } from "../../src/commands/generate/file";
import { renderRepository } from "../../src/commands/generate/render";
import { NOTHING_RUNNING } from "../../src/model/cluster/model";
import { judgeConfig } from "../../src/judge/config";
import { parseConfig } from "../../src/model/config/load";
import { resolveClusters } from "../../src/model/resolve";
import { EFA, REFUSED, small } from "../cluster/refused";
import { faultsIn, oneCluster } from "../support/config";
import { PROJECT } from "../support/run";
import { judgeFiles } from "./judge";

/** The files that `generate` would write if it refused nothing. */
function renderAnyway(text: string) {
  const config = parseConfig("gitops.yaml", text);
  const { clusters, faults } = resolveClusters(config);
  if (faults.errors.length > 0) return undefined;
  const files = renderRepository(config, clusters, "", { folder: "", up: "", suffix: "" });
  const written = files.map((file) => [file.path, fillSlots(file.template, file.versions)]);
  return { ...Object.fromEntries(written), "gitops.yaml": text };
}

/** The resolver's own refusals, by their words. A new one must join a group here, or move to a judge. */
const OF_THE_RESOLVER = {
  "are about keys that no file has": `has no instanceTypes|no private subnet|always has the version|needs "id"|composed form
    |like \`amiVersion|needs instanceTypes|would replace kustomization|need karpenter.nodeRole|either roleArn or|needs "bucket"
    |Did you mean "karpenter"`,
  "are found by the Terraform's own judges, in outages.test.ts":
    "instance metadata|Set it in that template|no shell|efaSecurityGroup",
  "are found by the rules about pods, Flux and CRDs": `too long for Helm|needs karpenter-crd|nowhere to run|schedule and duration
    |needs Karpenter|does not have|in a circle|already named`,
};

/** The files show the same fault in other words. */
const REWORDED = new Map([["cannot protect the CRDs", "karpenter-kubernetes"]]);

describe("what generate refuses in the config", () => {
  const excused = Object.values(OF_THE_RESOLVER).flatMap((words) => words.split(/\s*\|/));

  // Our map of taints holds each once, so only a hand can write one twice.
  it.each(REFUSED.filter(([, , words]) => words !== "twice"))(
    "check finds in the files: %s",
    async (body, _, words) => {
      const files = renderAnyway(oneCluster(body));
      if (!files) return expect(excused.filter((one) => words.includes(one))).not.toEqual([]);
      const [{ message }] = faultsIn(oneCluster(body));
      const { findings } = await judgeFiles(files);
      const said = findings.map((finding) => (REWORDED.has(words) ? finding.rule : finding.message));
      expect(said).toContain(REWORDED.get(words) ?? message);
      expect(findings.map(({ file }) => file)).not.toContain("gitops.yaml");
    },
  );
});

describe("what generate accepts", () => {
  const examples = readdirSync(join(PROJECT, "examples")).map((name) => [
    name,
    readFileSync(join(PROJECT, "examples", name), "utf8"),
  ]);
  const settings = oneCluster(`nodeOnlyZones: [us-west-2d]
vpc: { natGateway: single }
addons: { vpc-cni: { identity: pod-identity }, aws-ebs-csi-driver: { identity: irsa }, aws-efs-csi-driver: {} }
podIdentityAssociations: { a: { namespace: ml, iamPolicies: ["arn:aws:iam::aws:policy/P"] } }
nodeGroups:
  own: { instanceTypes: p5.48xlarge, launchTemplate: { id: lt-0123abcd }, ${EFA} }
  block: { instanceTypes: p6-b300.48xlarge, capacityType: capacity-block, capacityReservation: cr-0123abcd, ${EFA} }
  far: { instanceTypes: p6e-gb200.36xlarge, efa: true, availabilityZones: us-west-2d, preBootstrapCommands: [ls] }
  rocket: { instanceTypes: trn1.32xlarge, amiFamily: bottlerocket, placementGroup: mine, ${EFA} }
nodePools:
  far: { instanceTypes: p6-b300.48xlarge, efa: true, availabilityZones: us-west-2d }
  rocket: { instanceTypes: g6.xlarge, amiFamily: bottlerocket, amiVersion: v1.66.0 }`);

  it.each([...examples, ["many settings", settings]])("has no finding in its files: %s", async (_, text) => {
    expect((await judgeFiles(renderAnyway(text))).findings).toEqual([]);
  });
});

it.each([
  ["21.13.0", 1],
  ["21.14.0", 0],
])("says in both commands whether the module at %s drops the update strategy", async (version, count) => {
  const text = oneCluster(small("update: { strategy: minimal }"));
  const running = () => ({ ...NOTHING_RUNNING, module: (name: string) => (name === "eks" ? version : undefined) });
  const files = renderAnyway(text);
  files["terraform/c/eks.tf"] = files["terraform/c/eks.tf"].replace(/version = "21.*"/, `version = "${version}"`);
  for (const said of [
    judgeConfig(parseConfig("gitops.yaml", text), running).warnings,
    (await judgeFiles(files)).findings,
  ]) {
    expect(said.map(({ fix }) => fix)).toEqual(Array(count).fill(expect.stringContaining("Raise the module to 21.14")));
  }
});
