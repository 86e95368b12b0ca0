import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { gitopsInit, type Manifest } from "../manifests/samples";
import { lacksRelease, openRelease, RELEASED_COMMITS } from "../support/released";
import { tempRepo, type Repo } from "../support/repo";
import { must } from "../support/run";
import { listInstances } from "./aws/read";
import { NODE_CLAIMS } from "./karpenter";
import { describeGpuPod, launchNodeFor, SMALL_POD } from "./pods";
import { bringUp, createCleanUp, type Rehearsal } from "./rehearsal";
import { lacksRehearsal, SCENARIO_MS } from "./settings";
import { rollsNodes } from "./terraform";

const RELEASE = RELEASED_COMMITS[0]!;
const skip = lacksRehearsal() || lacksRelease(RELEASE);

describe.skipIf(skip)("a cluster that the released build generated", { timeout: SCENARIO_MS }, () => {
  const cleanUp = createCleanUp();
  let repo: Repo;
  let rehearsal: Rehearsal;

  beforeAll(async () => {
    const { dir, bin } = await openRelease(RELEASE);
    repo = tempRepo({ "gitops.yaml": readFileSync(join(dir, "examples/gpu-training.yaml")) });
    await must(process.execPath, [bin, "generate"], { cwd: repo.dir });
    rehearsal = await bringUp("upgrade", repo, "training", cleanUp.defer);
    const pods = { general: SMALL_POD, inference: describeGpuPod(1, 0), burst: describeGpuPod(8, 4) };
    for (const [pool, pod] of Object.entries(pods)) {
      const nodeSelector = { "karpenter.sh/nodepool": pool, "karpenter.sh/capacity-type": "on-demand" };
      await launchNodeFor(rehearsal, pool, { ...pod, nodeSelector });
    }
  }, SCENARIO_MS);
  afterAll(cleanUp.run);

  /** The changes in a plan that would cost a running cluster a resource or its nodes. */
  async function planHarm() {
    const changes = await rehearsal.terraform!.plan();
    return changes.filter(
      (one) => one.actions.includes("delete") || one.type === "aws_launch_template" || rollsNodes(one),
    );
  }

  async function listNodes() {
    const claims: Manifest[] = await rehearsal.api.list(NODE_CLAIMS);
    return {
      claims: claims.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name),
      instances: (await listInstances(rehearsal.aws)).map(({ instanceId }) => instanceId),
    };
  }

  test("loses no resource and no node to the new build", async () => {
    const before = await listNodes();
    expect(before.claims).toHaveLength(3);
    await gitopsInit(repo, "generate");
    expect.soft(await planHarm(), "harmful changes in the plan").toEqual([]);
    await rehearsal.terraform!.apply();
    await rehearsal.push();
    expect.soft(await rehearsal.karpenter.listDrift(), "pools with drifted nodes").toEqual({});
    expect(await listNodes()).toEqual(before);
  });

  test("is told apart from one whose volumes grow, which does replace nodes", async () => {
    const config = parseDocument(repo.read("gitops.yaml"));
    config.setIn(["clusters", "training", "nodeGroups", "p5", "volumeSize"], 600);
    config.setIn(["clusters", "training", "nodePools", "burst", "volumeSize"], 600);
    repo.write({ "gitops.yaml": String(config) });
    await gitopsInit(repo, "generate");
    expect((await planHarm()).map(({ type }) => type).sort()).toEqual(["aws_eks_node_group", "aws_launch_template"]);
    await rehearsal.push();
    expect(await rehearsal.karpenter.listDrift()).toEqual({ burst: "NodeClassDrift" });
  });
});
