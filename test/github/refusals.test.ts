// GitHub publishes its statuses but not its wording, so each refusal here is worded as GitHub never would.
import { afterEach, expect, it } from "vitest";
import { mergeWhenReady } from "../../src/commands/bot/merge";
import { createBranch, deleteBranch } from "../../src/remote/github/branches";
import { connect, type GitHub } from "../../src/remote/github/client";
import { createPull, listPulls, readPull, setDraft } from "../../src/remote/github/pulls";
import { readRepository } from "../../src/remote/github/repository";
import { refuse, startGitHub, type FakeGitHub } from "../support/github";
import { reply } from "../support/http-server";
import { tempRepo } from "../support/repo";

let github: FakeGitHub;
afterEach(() => github.close());

const PULL = { head: "topic", base: "main", title: "A change", body: "", draft: false };
const graphqlRefusal = reply(200, { errors: [{ message: "No" }] }, { "content-type": "application/json" });

async function start() {
  github = await startGitHub();
  const repo = tempRepo({ "a.md": "a" });
  github.adopt(repo);
  repo.write({ "a.md": "b" });
  const commit = repo.commit();
  repo.git("push", "-q", "origin", "HEAD:refs/heads/topic");
  return { commit, client: connect({ env: github.env, second: 1 }) };
}

async function readTarget(client: GitHub) {
  const base = { branch: "main", commit: github.branches().get("main")! };
  return { github: client, repository: await readRepository(client), base };
}

it("accepts a refused write that has taken effect", async () => {
  const { client, commit } = await start();
  github.intercept(({ write }, apply) => (write ? (apply(), refuse(422, "No")) : undefined));
  await createBranch(client, "other", commit);
  expect(await createPull(client, PULL)).toMatchObject({ number: 1 });
  await deleteBranch(client, "other", commit);
  expect([...github.branches().keys()]).toEqual(["main", "topic"]);
});

it("reports a refused write that has not", async () => {
  const { client, commit } = await start();
  github.intercept(({ write }) => (write ? refuse(422, "No") : undefined));
  await expect(createBranch(client, "other", commit)).rejects.toThrow("could not create the branch");
  await expect(createPull(client, { ...PULL, draft: true })).rejects.toThrow("could not open");
  await expect(deleteBranch(client, "topic", commit)).rejects.toThrow("could not delete");
});

it("does without drafts", async () => {
  const { client } = await start();
  github.intercept(({ body }) => (body?.draft ? refuse(422, "No") : body?.query ? graphqlRefusal : undefined));
  const pull = await createPull(client, { ...PULL, draft: true });
  expect([pull.draft, await setDraft(client, pull, true)]).toEqual([false, false]);
});

it("names the permission and the setting when it may not open a pull request", async () => {
  const { client } = await start();
  github.intercept(() => refuse(403, "No"));
  await expect(createPull(client, PULL)).rejects.toMatchObject({
    errors: [{ fix: expect.stringMatching(/pull-requests: write.*Allow GitHub Actions/) }],
  });
});

it.each([
  ["a ruleset forbids squash", { rulesetMethods: ["rebase", "merge"] }, ["merge"]],
  ["the token cannot read what forbids it", { hasRulesets: false, refusedMethods: ["squash"] }, ["squash", "merge"]],
])("merges by another method when %s", async (_why, settings, tried) => {
  const { client, commit } = await start();
  Object.assign(github.settings, settings);
  await createPull(client, PULL);
  expect(await mergeWhenReady(await readTarget(client), 1, commit)).toEqual({ state: "merged" });
  expect(github.exchanges.flatMap(({ body }) => body?.merge_method ?? [])).toEqual(tried);
});

it("does not merge a pull request that someone gave another base", async () => {
  const { client, commit } = await start();
  github.git(["branch", "other", "main"]);
  await createPull(client, { ...PULL, base: "other" });
  expect(await mergeWhenReady(await readTarget(client), 1, commit)).toMatchObject({ state: "open" });
});

it.each(["gitops-init", "gitops-init/prod", "gitops-init/prod/web/mine"])(
  "names the branch %s, which is in the way",
  async (other) => {
    const { client, commit } = await start();
    github.git(["branch", other, "main"]);
    await expect(createBranch(client, "gitops-init/prod/web", commit)).rejects.toThrow(`branch ${other} is in its way`);
  },
);

it("says that a web page is not GitHub's answer, whatever was asked", async () => {
  const { client, commit } = await start();
  const pull = await createPull(client, PULL);
  github.intercept(() => reply(200, "<html>Sign in</html>", { "content-type": "text/html" }));
  for (const ask of [
    () => createBranch(client, "other", commit),
    () => listPulls(client, "open"),
    () => readPull(client, 1),
    () => setDraft(client, pull, true),
  ]) {
    await expect(ask()).rejects.toThrow("did not answer as GitHub's API");
  }
});

it.each([
  ["clean", "merged"],
  ["blocked", "open"],
] as const)("leaves a pull request that is %s after auto-merge was refused %s", async (checks, state) => {
  const { client, commit } = await start();
  await createPull(client, PULL);
  github.settings.checks = "blocked";
  const target = await readTarget(client);
  github.intercept(({ write, body }) =>
    write && body.query ? ((github.settings.checks = checks), graphqlRefusal) : undefined,
  );
  expect(await mergeWhenReady(target, 1, commit)).toMatchObject({ state });
});
