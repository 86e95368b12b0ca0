import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../src/commands/generate";
import { generatedRepo } from "./generated-repo";

test("in a subfolder, generate points at the config above and does not suggest a second init", async () => {
  const repo = await generatedRepo();
  await expect(generate(join(repo.dir, "terraform/c"))).rejects.toMatchObject({
    errors: [{ fix: expect.stringContaining(`-C ${join("..", "..")}`) }],
  });
});
