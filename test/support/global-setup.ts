import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installTools } from "./tools";

export default function setup() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
  installTools();
  const scratch = mkdtempSync(join(tmpdir(), "gitops-test-"));
  process.env.GITOPS_TEST_SCRATCH = scratch;
  return () => rm(scratch, { recursive: true, force: true });
}
