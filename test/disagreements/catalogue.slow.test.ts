import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { configOf } from "../generate/generated-repo";
import { rendered } from "../support/config";
import { tempRepo } from "../support/repo";
import { formatDiff, lacksModules, validate } from "../support/tofu";

vi.mock("../../src/base/assets", async (original) => (await import("./test-app")).addTestApp(await original()));

test.skipIf(lacksModules())("tofu accepts the role that a new catalogue app declares", async () => {
  const repo = tempRepo(rendered(configOf({ apps: { widgets: {} } })));
  expect(repo.read("terraform/c/iam.tf")).toContain('resource "aws_iam_role_policy" "app_widgets"');
  expect(await formatDiff(repo.dir)).toBe("");
  expect(await validate(join(repo.dir, "terraform/c"))).toEqual([]);
});
