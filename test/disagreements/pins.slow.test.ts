import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { editedTree, type Tree } from "../../src/base/tree";
import { editsFor, planBump } from "../../src/commands/bump";
import { check } from "../../src/commands/check";
import { buildClusters } from "../../src/repository/built/cluster";
import { usePublisher } from "../bump/fixtures";
import { treeOf } from "../flux/manifests";
import { tempRepo } from "../support/repo";
import { repositoryOver, runOver } from "../support/runs";
import { lacks } from "../support/tools";
import { startRun } from "../../src/model/run";
import { layouts, writeLayout } from "./overlays";

const publisher = usePublisher();
const numRuns = Number(process.env.GITOPS_TEST_RUNS ?? 14);
const KARPENTER = ["1.0.14", "1.2.8", "1.5.3", "1.8.3", "1.8.4", "1.13.1"];

beforeAll(() => {
  publisher.publish("app", ["1.99.0"]);
  publisher.publish("karpenter", KARPENTER);
  publisher.server().publishModule("terraform-aws-modules/eks/aws", ["21.19.0"]);
});

async function buildVersions(tree: Tree) {
  const clusters = await buildClusters(repositoryOver(tree));
  const versions = clusters.flatMap(({ releases }) => releases.map(({ chart }) => chart?.version));
  return { versions, failed: clusters.some(({ problems }) => problems.length > 0) };
}

describe.skipIf(lacks("kustomize"))("over random overlays", () => {
  it("every update that bump offers changes what kustomize builds, from the version that it reports", async () => {
    let patchesOffered = 0;
    await fc.assert(
      fc.asyncProperty(layouts, async (layout) => {
        // No two places hold the same version, so a built version tells where it was typed.
        let minor = 0;
        const files = writeLayout(layout, { chart: "app", nextVersion: () => `1.${++minor}.0` });
        const tree = treeOf(files);
        const { updates, skipped } = await planBump(runOver(tree, { mirrors: publisher.mirrors() }));
        const pins = updates.flatMap((update) => update.pins);
        const offered = new Set(pins.map(({ from }) => from));
        const before = await buildVersions(tree);
        const hasReplacements = Object.values(files).some((text) => text.includes("replacements:"));
        expect(before.versions).toEqual(expect.arrayContaining([...offered]));
        if (!hasReplacements) expect(offered).toEqual(new Set(before.versions));

        const after = await buildVersions(editedTree(tree, editsFor(tree, { pins })));
        expect(after.versions).toEqual(before.versions.map((version) => (offered.has(version!) ? "1.99.0" : version)));
        if (!hasReplacements && !before.failed) expect(pins.length + skipped.length).toBe(minor);
        patchesOffered += pins.filter(({ file }) => /patch|kustomization|apps/.test(file)).length;
      }),
      { numRuns },
    );
    expect(patchesOffered).toBeGreaterThan(0);
  });

  it("check finds no error after bump --write that it did not find before", async () => {
    const minor = fc.constantFrom("1.25", "1.29", "1.31", "1.33", "1.35");
    const listErrors = async (root: string) =>
      (await check(startRun({ root, offline: true }))).findings
        .filter(({ severity }) => severity === "error")
        .map(({ rule, cluster, file, line }) => `${rule} ${cluster} ${file}:${line}`);
    let written = 0;
    await fc.assert(
      fc.asyncProperty(layouts, fc.tuple(minor, minor), fc.nat(2), async (layout, kubernetes, start) => {
        let place = start;
        const nextVersion = () => KARPENTER[place++ % 3];
        const repo = tempRepo(writeLayout(layout, { chart: "karpenter", nextVersion, kubernetes }));
        const before = await listErrors(repo.dir);
        written += (await publisher.bump(repo, { write: true })).updates.filter((update) => update.written).length;
        expect(before).toEqual(expect.arrayContaining(await listErrors(repo.dir)));
      }),
      { numRuns: Math.ceil(numRuns / 2) },
    );
    expect(written).toBeGreaterThan(0);
  });
});
