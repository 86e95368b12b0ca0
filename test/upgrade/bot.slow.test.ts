import { afterAll, describe, expect, it } from "vitest";
import { keepPullRequests } from "../../src/commands/bot";
import { generate } from "../../src/commands/generate";
import { startGitHub } from "../support/github";
import { lacks } from "../support/tools";
import { CONFIG, generated, NOW, useUpgrades } from "./world";

const FLEET = `${CONFIG}  prod:
    promote: { from: dev }
updates:
  types: [kubernetes]
  rules: [{ match: "*", automerge: major }]
`;

describe.skipIf(lacks("helm", "kustomize"))("the bot's upgrade", () => {
  const { publisher } = useUpgrades();
  const servers: { close(): Promise<void> }[] = [];
  afterAll(() => Promise.all(servers.map((server) => server.close())));

  async function start(config: string) {
    const [repo, github] = [await generated(config), await startGitHub()];
    servers.push(github);
    github.adopt(repo);
    const env = { ...process.env, ...github.env };
    const run = (now = NOW) =>
      keepPullRequests({ root: repo.dir, env, now, mirrors: publisher.mirrors() }, { second: 1 });
    return { github, run };
  }

  it("walks dev before prod, one pull request at a time, and merges none itself", async () => {
    const { github, run } = await start(FLEET);
    const rounds = [];
    for (let round = 0; round < 10; round++) {
      expect((await run()).errors).toEqual([]);
      const open = github.open();
      if (open.length === 0) break;
      expect(open.filter(({ draft, autoMerge }) => draft || autoMerge)).toEqual([]);
      rounds.push(open.map(({ title }) => title.replace("feat(kubernetes): upgrade ", "")));
      for (const pull of open) github.merge(pull);
    }
    expect(rounds).toEqual([
      ["dev to 1.35: karpenter 1.9.0"],
      ["dev to 1.35: al2023 v20260917"],
      ["dev to 1.35: control plane"],
      ["dev to 1.36: karpenter 1.13.0", "prod to 1.35: karpenter 1.9.0"],
      ["dev to 1.36: control plane", "prod to 1.35: al2023 v20260917"],
      ["prod to 1.35: control plane"],
      ["prod to 1.36: karpenter 1.13.0"],
      ["prod to 1.36: control plane"],
    ]);
    expect(github.pulls[0].body).toMatch(
      /support for 1.34 ended on 2026-12-02[^]*Step 1, this pull request[^]*control plane/,
    );
    expect((await generate(github.clone().dir, { check: true })).outcome).toBe("unchanged");
  });

  it("starts 120 days before standard support ends, and keeps an unchanged pull request", async () => {
    const { github, run } = await start(FLEET);
    const actions = async (day: string) =>
      (await run(new Date(day))).updates.map(({ pullRequest }) => pullRequest.action);
    expect(await actions("2026-08-03")).toEqual([]);
    expect(await actions("2026-08-04")).toEqual(["created"]);
    expect(await actions("2026-08-05")).toEqual(["unchanged"]);
    expect(github.pulls).toHaveLength(1);
  });
});
