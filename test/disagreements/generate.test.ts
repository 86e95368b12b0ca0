// `generate` and `check` take the running Karpenter from the same place.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { configOf, generatedRepo, KARPENTER, withGenerate } from "../generate/generated-repo";
import { tempRepo, type Repo } from "../support/repo";
import { PROJECT } from "../support/run";
import { lacks } from "../support/tools";

const PATCH = `patches:
  - target: { kind: HelmRelease, name: karpenter }
    patch: |
      - { op: replace, path: /spec/chart/spec/version, value: 1.8.6 }
`;
const INDEX = KARPENTER.replace("helmrelease", "kustomization");
const OLD = { kubernetesVersion: "1.34" };
const EFA = { nodePools: { efa: { instanceTypes: ["p4d.24xlarge"], efa: true, availabilityZones: ["us-west-2a"] } } };
const patch = (repo: Repo) => repo.write({ [INDEX]: repo.read(INDEX) + PATCH });

describe("a Karpenter that is too old for a new EFA pool", () => {
  it.each([
    ["the HelmRelease", (repo: Repo) => repo.edit(KARPENTER, /version: .*/, "version: 1.8.6"), KARPENTER],
    ["a patch", patch, INDEX],
  ])("is refused where %s sets it", async (_name, edit, file) => {
    const repo = await generatedRepo(OLD);
    edit(repo);
    expect((await repo.generate()).outcome).toBe("unchanged");
    const { errors } = await repo.generate({ ...OLD, ...EFA }).catch((error) => error);
    expect(errors).toMatchObject([
      { file, message: expect.stringContaining("Karpenter 1.8.6 is too old for the EFA") },
    ]);
    expect(repo.read(file).split("\n")[errors[0].line - 1]).toContain("1.8.6");
  });
});

it("a version in the config that a patch replaces is not reported as done", async () => {
  const repo = await generatedRepo(OLD);
  patch(repo);
  repo.write({ "gitops.yaml": configOf({ ...OLD, apps: { karpenter: { version: "1.13.1" } } }) });
  const { versions, unapplied } = await repo.generate();
  expect(versions.filter(({ name }) => name === "karpenter")).toEqual([]);
  expect(unapplied).toMatchObject([{ file: "gitops.yaml", message: expect.stringContaining(`${INDEX}:`) }]);
  expect((await repo.generate(undefined, { check: true })).outcome).toBe("drift");
});

it.skipIf(lacks("kustomize"))("check exits 1 with findings for a Karpenter that was edited down", async () => {
  const repo = withGenerate(tempRepo({ "gitops.yaml": readFileSync(join(PROJECT, "examples/gpu-training.yaml")) }));
  await repo.generate();
  const files = repo.paths().filter((path) => /^kubernetes.*karpenter(-crd)?\/app\/helmrelease/.test(path));
  for (const file of files) repo.edit(file, /version: .*/, "version: 1.8.6");
  const { code, json } = await repo.cli(["check", "--offline", "--json"]);
  expect(code).toBe(1);
  expect(new Set(json().findings.map(({ file }) => file))).toEqual(
    new Set([files.find((file) => !file.includes("crd"))]),
  );
});
