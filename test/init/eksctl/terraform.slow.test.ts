import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { folderAt, tempDir, tempRepo } from "../../support/repo";
import { lacksModules, validate } from "../../support/tofu";
import { setting } from "../../support/tools";
import { TRAINING } from "./files";

it.skipIf(lacksModules())("init --from-eksctl writes Terraform that validates", async () => {
  const repo = tempRepo({ "cluster.yml": TRAINING });
  await repo.cli(["init", "--from-eksctl", "cluster.yml"]);
  expect(await validate(join(repo.dir, "terraform/training"))).toEqual([]);
});

const examples = setting("GITOPS_TEST_EKSCTL", "a folder of eksctl's example files");

describe.skipIf(!examples || lacksModules())("eksctl's examples", () => {
  it.each(examples ? readdirSync(examples) : [""])("%s validates, or is refused with its reason", async (name) => {
    const [folder, file] = [folderAt(tempDir()), join(examples!, name)];
    const { code, json } = await folder.cli(["init", "--from-eksctl", file, "--json"]);
    if (code === 2)
      return expect(json().errors).toEqual([expect.objectContaining({ file, fix: expect.stringMatching(/\w/) })]);
    const cluster = parse(readFileSync(file, "utf8")).metadata.name;
    expect([code, await validate(join(folder.dir, "terraform", cluster))]).toEqual([0, []]);
  });
});
