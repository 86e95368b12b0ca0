import { describe, expect, it, vi } from "vitest";
import { drop, refuse, type FakeGitHub } from "../support/github";
import { lacks } from "../support/tools";
import { BROKEN, useWorlds, WEB, type World, type WorldOptions } from "./world";

// The same update is reviewed dozens of times here, so helm renders it once.
vi.mock(import("../../src/commands/bot/review"), async (original) => {
  const real = await original();
  const reviews = new Map();
  const createReviewer: typeof real.createReviewer = (run) => (update) => {
    const key = `${run.env.GITHUB_API_URL} ${update.title}`;
    if (!reviews.has(key)) reviews.set(key, real.createReviewer(run)(update));
    return reviews.get(key);
  };
  return { createReviewer };
});

interface Scenario {
  options?: WorldOptions;
  /** Leaves the world just before the run under test. */
  prepare(world: World): unknown;
}

const automerge = { rules: [{ match: "web", automerge: "patch" }] };

const SCENARIOS: Record<string, Scenario> = {
  "opens, labels and merges": {
    options: { updates: { ...automerge, labels: ["dependencies"], reviewers: ["reviewer"] } },
    prepare: ({ publish }) => publish("1.0.1"),
  },
  "takes auto-merge back and makes a draft": {
    options: { updates: automerge, checks: "blocked" },
    async prepare({ publish, run }) {
      publish("1.0.1");
      await run();
      publish("1.0.2", BROKEN);
    },
  },
  "makes a draft ready and turns auto-merge on": {
    options: { updates: automerge, checks: "blocked" },
    async prepare({ publish, run }) {
      publish("1.0.1", BROKEN);
      await run();
      publish("1.0.2");
    },
  },
  "closes an obsolete pull request": {
    async prepare({ publish, run, push }) {
      publish("1.0.1");
      await run();
      push((clone) => clone.edit(WEB, "1.0.0", "1.0.1"));
    },
  },
};

/** All that people can see, without commit ids. */
function visible(github: FakeGitHub) {
  return {
    pulls: github.pulls.map(({ head, tested, body, ...pull }) => ({ ...pull, body: body.replaceAll(head, "HEAD") })),
    trees: github.git(["for-each-ref", "--format=%(refname) %(tree)", "refs/heads"]),
  };
}

/** Returns a function that puts GitHub back as it is now. */
function checkpoint(github: FakeGitHub) {
  const [pulls, heads] = [structuredClone(github.pulls), github.branches()];
  return () => {
    github.pulls.splice(0, Infinity, ...structuredClone(pulls));
    const names = new Set([...github.branches().keys(), ...heads.keys()]);
    const updates = [...names].map((name) => `update refs/heads/${name} ${heads.get(name) ?? "0".repeat(40)}\n`);
    github.git(["update-ref", "--stdin"], updates.join(""));
    github.takeWrites();
  };
}

describe.skipIf(lacks("helm", "kustomize", "docker-registry"))("a failure at each write", () => {
  const startWorld = useWorlds();

  describe.each(Object.entries(SCENARIOS))("of a run that %s", (_name, { options, prepare }) => {
    async function atEachWrite(fail: (world: World, nth: number) => Promise<unknown>) {
      const world = await startWorld(options);
      const { github } = world;
      await prepare(world);
      const rewind = checkpoint(github);
      rewind();
      await world.run();
      const [writes, wanted] = [github.takeWrites(), visible(github)];
      expect(writes.length).toBeGreaterThan(1);
      for (const [index, write] of writes.entries()) {
        rewind();
        await fail(world, index + 1);
        expect(visible(github), `write ${index + 1}, ${write}`).toEqual(wanted);
      }
    }

    // To die at a read, or before a write takes effect, is to die after the write before it.
    it("is completed by the next run, when the run dies there", () =>
      atEachWrite(async ({ github, run, show }, nth) => {
        let left = nth;
        github.intercept(({ write }, apply) => {
          if (left > 0 && write && --left === 0) apply();
          return left === 0 ? refuse(401, "Bad credentials") : undefined;
        });
        await expect(run()).rejects.toThrow("Bad credentials");
        github.intercept();
        for (const { autoMerge, head, title } of github.open()) {
          if (autoMerge)
            expect(show(head, WEB), "only what was checked merges itself").toContain(title.split(" ").at(-1));
        }
        await run();
      }));

    it("is completed by the same run, when only the answer is lost", () =>
      atEachWrite(async ({ github, run }, nth) => {
        let left = nth;
        github.intercept(({ write }, apply) => (write && --left === 0 ? (apply(), drop) : undefined));
        expect((await run()).errors).toEqual([]);
      }));
  });

  it("goes on to the next pull request when one is refused", async () => {
    const { github, publish, publishAgent, actions } = await startWorld({ agent: true });
    publish("1.0.1");
    await publishAgent("2.0.1");
    github.intercept(({ body }) => (body?.head?.includes("agent") ? refuse(500, "Server Error") : undefined));
    expect(await actions()).toEqual(["agent-2.x failed", "web-1.x created"]);
    github.intercept();
    expect(await actions()).toEqual(["agent-2.x created", "web-1.x unchanged"]);
  });

  it("waits out a rate limit at every request", async () => {
    const { github, publish, actions } = await startWorld({ updates: automerge, checks: "blocked" });
    publish("1.0.1");
    let requests = 0;
    const limit = refuse(429, "You have exceeded a secondary rate limit.", { "retry-after": "2" });
    github.intercept(() => (++requests % 2 ? limit : undefined));
    expect(await actions()).toEqual(["web-1.x created"]);
    expect(github.pulls).toMatchObject([{ autoMerge: "squash" }]);
  });
});
