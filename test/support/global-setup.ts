import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { offerSharedKube } from "./kube-shared";

export default async function setup() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
  const scratch = mkdtempSync(join(tmpdir(), "gitops-test-"));
  process.env.GITOPS_TEST_SCRATCH = scratch;
  const stopSharedKube = await offerSharedKube();
  return async () => {
    await stopSharedKube();
    await rm(scratch, { recursive: true, force: true });
  };
}
