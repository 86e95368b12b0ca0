import { describe, expect, it, onTestFinished } from "vitest";
import { check } from "../../src/commands/check";
import { reviewChange } from "../../src/judge/review";
import { chartSpec, helmRelease, source, treeOf, withApps, yaml } from "../flux/manifests";
import { packChart } from "../support/chart-archive";
import { startChartServer } from "../support/chart-server";
import { reply } from "../support/http-server";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";

async function judge(answer: ReturnType<typeof reply>, fields: object) {
  const server = await startChartServer([{ name: "guarded", version: "1.0.0" }]);
  onTestFinished(() => server.close());
  server.override(/guarded-1/, answer);
  const repository = source("HelmRepository", "charts", { url: server.url, ...fields });
  const [before, after] = [[], [helmRelease("web", chartSpec("guarded", "1.0.0"))]].map((releases) =>
    runOver(treeOf(withApps({ "apps/all.yaml": yaml(repository, ...releases) }))),
  );
  return { checked: await check(after!), diff: await reviewChange(before!, after!) };
}

describe.skipIf(lacks("helm", "kustomize"))("a chart's download", () => {
  it.each([
    [401, { secretRef: { name: "login" } }],
    [403, { provider: "aws" }],
  ])("is no failure when it answers %i and its source has %j", async (status, fields) => {
    const { checked, diff } = await judge(reply(status), fields);
    expect([checked.downloadFailed, checked.complete, diff.failed]).toEqual([false, false, false]);
    for (const { skipped } of [checked, diff])
      expect(skipped).toContainEqual({
        name: expect.stringContaining("apps/web"),
        reason: expect.stringMatching(/is private.*helm repo add/),
        code: "private-chart",
      });
  });

  it("fails when it answers 401 and the cluster has no login either", async () => {
    const { checked, diff } = await judge(reply(401), { provider: "generic" });
    expect([checked.downloadFailed, diff.failed]).toEqual([true, true]);
  });

  it("is noted when the index lists another digest", async () => {
    const replaced = packChart({ name: "guarded", version: "1.0.0", metadata: { description: "again" } });
    const { checked, diff } = await judge(reply(200, replaced), {});
    expect([checked.complete, diff.failed, diff.releases.length]).toEqual([true, false, 1]);
    for (const { skipped } of [checked, diff]) expect(JSON.stringify(skipped)).toContain("may have been replaced");
  });
});
