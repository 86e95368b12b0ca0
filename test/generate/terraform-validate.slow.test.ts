import { describe, expect, test } from "vitest";
import { memoize } from "../../src/base/once";
import { formatDiff, lacksModules, lacksTofu, validate } from "../support/tofu";
import { lacks } from "../support/tools";
import { CONFIGS, terraformRoots } from "./terraform-roots";

/** Tests that only read a repository share it. */
const generateOnce = memoize(terraformRoots);

describe.skipIf(lacks("tofu"))("tofu fmt", () => {
  test.each(CONFIGS)("would change nothing in %s", async (config) => {
    expect(await formatDiff((await generateOnce(config)).repo.dir)).toBe("");
  });
});

describe.skipIf(lacksModules())("validate, with the real AWS provider", () => {
  test.each(CONFIGS)("tofu gives no error and no warning for %s", async (config) => {
    const { roots } = await generateOnce(config);
    expect(Object.keys(roots).length).toBeGreaterThan(0);
    for (const root of Object.values(roots)) expect(await validate(root)).toEqual([]);
  });

  test("tofu does warn of a mistyped attribute inside a node group", async () => {
    const { repo, roots } = await terraformRoots("minimal.yaml");
    repo.edit("terraform/research/eks.tf", "instance_types", "instance_typos");
    expect((await validate(roots.research)).join()).toContain("instance_typos");
  });

  test.skipIf(lacksTofu("terraform"))("Terraform accepts it too", async () => {
    const { roots } = await generateOnce("every key");
    for (const root of Object.values(roots)) expect(await validate(root, "terraform")).toEqual([]);
  });
});
