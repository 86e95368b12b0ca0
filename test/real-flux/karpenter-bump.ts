import { expect } from "vitest";
import { startGitHub } from "../support/github";
import { realChartFlags } from "../support/real-charts";
import type { Repo } from "../support/repo";

/** Has the bot open its Karpenter pull request on a fake GitHub, and returns the commit to merge. */
export async function openKarpenterBump(repo: Repo) {
  const github = await startGitHub();
  try {
    github.adopt(repo);
    const bot = await repo.cli(["bump", "--pr", "--only", "karpenter", "--json", ...realChartFlags()], {
      env: github.env,
    });
    expect(bot.code, bot.stdout + bot.stderr).toBe(0);
    expect(github.open()).toHaveLength(1);
    repo.git("fetch", "-q", "origin", bot.json().updates[0].branch);
    return repo.git("rev-parse", "FETCH_HEAD");
  } finally {
    await github.close();
  }
}
