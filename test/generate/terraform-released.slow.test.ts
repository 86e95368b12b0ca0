import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mendSample } from "../compatibility/new-cluster-defaults";
import { manifestsIn } from "../manifests/samples";
import { lacksRelease, openRelease, RELEASED_COMMITS } from "../support/released";
import { tempRepo, type Repo } from "../support/repo";
import { withGenerate } from "./generated-repo";

const CONFIGS = ["examples/gpu-training.yaml", "examples/fleet.yaml", "test/generate/every-key.yaml"];

/** Karpenter judges drift by these. */
const readNodeTemplates = (repo: Repo) =>
  repo
    .paths()
    .filter((path) => /^kubernetes\/.*\/karpenter\/config\//.test(path))
    .flatMap((path) => manifestsIn(repo.read(path)))
    .flatMap(({ kind, spec }) => (kind === "NodePool" ? spec.template : kind === "EC2NodeClass" ? spec : []));

describe.each(RELEASED_COMMITS)("a repository from the release %s", (commit) => {
  test.skipIf(lacksRelease(commit)).each(CONFIGS)("keeps every node of %s", { timeout: 900_000 }, async (config) => {
    const release = await openRelease(commit);
    const repo = withGenerate(tempRepo({ "gitops.yaml": mendSample(readFileSync(join(release.dir, config), "utf8")) }));
    expect((await release.cli(["generate"], { cwd: repo.dir })).code).toBe(0);
    const templates = readNodeTemplates(repo);
    expect(templates).not.toEqual([]);

    const result = await repo.generate();
    expect(result).toMatchObject({ outcome: "written", destroys: [], conflicts: [], versions: [] });
    expect(result.warnings.filter(({ message }) => /drain and replace|drift|goes first/.test(message))).toEqual([]);
    expect(readNodeTemplates(repo)).toEqual(templates);
  });
});
