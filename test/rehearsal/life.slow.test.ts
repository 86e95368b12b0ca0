import pLimit from "p-limit";
import { describe, test } from "vitest";
import { parse } from "yaml";
import { buildCluster, example, generateSample, SAMPLES, type Manifest } from "../manifests/samples";
import { readiness } from "../real-flux/flux";
import { listResources } from "./aws/read";
import { PATIENCE_MS } from "./daemon";
import type { Defer } from "./flux-cluster";
import { NODE_CLASSES } from "./karpenter";
import { launchNodeFor, SMALL_POD } from "./pods";
import { bringUp, createCleanUp } from "./rehearsal";
import { lacksRehearsal, SCENARIO_MS } from "./settings";

const CLUSTERS = SAMPLES.flatMap((sample) => {
  const keys = sample.endsWith(".yaml") ? Object.keys(parse(example(sample)).clusters) : ["research"];
  return keys.map((key) => [sample, key] as const);
});

// Each cluster takes about 1.5 GB of memory.
const limit = pLimit(Number(process.env.GITOPS_TEST_CLUSTERS ?? 2));

/** Resolves when it is this cluster's turn, which lasts until the clean-up. */
function takeTurn(defer: Defer) {
  return new Promise<void>((begin) => void limit(() => new Promise<void>((end) => begin(defer(end)))));
}

describe.skipIf(lacksRehearsal())("from apply to destroy", { timeout: SCENARIO_MS }, () => {
  test.concurrent.for(CLUSTERS)("%s %s", async ([sample, key], { expect, onTestFinished, task }) => {
    const cleanUp = createCleanUp();
    onTestFinished(cleanUp.run);
    await takeTurn(cleanUp.defer);
    const repo = await generateSample(sample);
    const written = (await buildCluster(repo, key)).filter(({ kind }) => kind === "EC2NodeClass");
    const rehearsal = await bringUp(`life ${task.name}`, repo, key, cleanUp.defer);
    const { api, aws, terraform, seeded } = rehearsal;

    const ready = (await api.list(NODE_CLASSES)).filter((one: Manifest) => readiness(one).status === "True");
    const listNames = (objects: Manifest[]) => objects.map(({ metadata }) => metadata.name).sort();
    expect(written).not.toEqual([]);
    expect(listNames(ready)).toEqual(listNames(written));

    await launchNodeFor(rehearsal, "small", SMALL_POD);
    // An empty queue answers only at the end of a long poll.
    await expect
      .poll(() => aws.answered, { timeout: PATIENCE_MS, message: "Karpenter finds its interruption queue" })
      .toContain("sqs AmazonSQS.ReceiveMessage");
    if (terraform) expect.soft(await terraform.plan(), "a second plan").toEqual([]);

    expect(await listResources(aws)).not.toEqual(seeded);
    await rehearsal.destroy();
    expect(await listResources(aws), "what destroy leaves").toEqual(seeded);
  });
});
