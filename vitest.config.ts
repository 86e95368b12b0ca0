import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

const SLOW = ["test/**/*.slow.test.ts"];

const defineTier = (name: string, include: string[], exclude: string[] = []) => ({
  define: { BUILD_FOLDER: JSON.stringify(join(import.meta.dirname, "dist")) },
  test: {
    name,
    include,
    exclude,
    globalSetup: ["test/support/tier-setup.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Many tests start real programs. These only catch a hang; speed is measured by `npm run bench`.
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});

export default defineConfig({
  test: {
    projects: [defineTier("quick", ["test/**/*.test.ts"], SLOW), defineTier("slow", SLOW)],
    globalSetup: ["test/support/global-setup.ts"],
    maxWorkers: availableParallelism(),
    teardownTimeout: 240_000,
  },
});
