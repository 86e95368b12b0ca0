import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const SLOW = ["test/**/*.slow.test.ts"];

/** These replace a module with `vi.mock`, so each needs a process of its own. The others share the loaded source. */
const MOCKING = [
  "test/bot/{consent,life-cycle,merge,recovery}.slow.test.ts",
  "test/disagreements/catalogue*.slow.test.ts",
];

/** Vitest guesses a file's time from its size. These take longest, and started last they would leave a core idle. */
const LONGEST = /\/(project\/install|generate\/terraform-validate|(upgrade|bot)\/[\w-]+)\.slow\.test\.ts$/;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

const defineProject = (name: string, include: string[], exclude: string[], isolate = false) => ({
  define: { BUILD_FOLDER: JSON.stringify(join(import.meta.dirname, "dist")) },
  test: {
    name,
    include,
    exclude,
    isolate,
    // Memory is plentiful and processors are not, so Node.js and the Go programs collect their garbage less often.
    execArgv: ["--max-semi-space-size=64"],
    env: { GOGC: "400" },
    globalSetup: ["test/support/tier-setup.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Many tests start real programs. These only catch a hang; speed is measured by `npm run bench`.
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});

export default defineConfig({
  test: {
    projects: [
      defineProject("quick", ["test/**/*.test.ts"], [...SLOW, ...MOCKING]),
      defineProject("slow", SLOW, MOCKING),
      defineProject("slow-mocking", MOCKING, [], true),
    ],
    globalSetup: ["test/support/global-setup.ts"],
    sequence: { sequencer: LongestFirst },
    maxWorkers: availableParallelism(),
    teardownTimeout: 240_000,
  },
});
