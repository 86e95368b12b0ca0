import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

export default defineConfig({
  define: { BUILD_FOLDER: JSON.stringify(join(import.meta.dirname, "dist")) },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    setupFiles: ["test/support/setup.ts"],
    maxWorkers: availableParallelism(),
    // Many tests start real programs. These only catch a hang; speed is measured by `npm run bench`.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    teardownTimeout: 240_000,
  },
});
