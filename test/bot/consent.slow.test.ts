// The bot merges only what it checked, on the base that it checked, while no person objects.
import { describe, expect, it, vi } from "vitest";
import { packChart } from "../support/chart-archive";
import { reply } from "../support/http-server";
import { lacks } from "../support/tools";
import {
  actionsOf,
  BROKEN,
  releaseFile,
  offerPatch,
  useWorlds,
  WEB,
  WEB_BRANCH,
  webFile,
  type World,
  type WorldOptions,
} from "./world";

vi.mock(import("../../src/base/program"), async (original) =>
  (await import("./programs")).shareProgramRuns(await original()),
);

const STRICT = {
  files: { "templates/fail.yaml": '{{ if eq (toString .Values.greeting) "old" }}{{ fail "no" }}{{ end }}' },
};

describe.skipIf(lacks("helm", "kustomize", "docker-registry"))("consent", () => {
  const startWorld = useWorlds();
  const withPatch = (options?: WorldOptions) => offerPatch(startWorld, options);

  /** Does something once, just after the bot has opened its pull request. */
  function onceOpened({ github }: World, act: () => unknown) {
    github.intercept(() => {
      if (github.pulls.length === 0) return;
      github.intercept();
      act();
    });
  }

  it("is withheld by a review that requests changes, until that reviewer approves", async () => {
    const { github, actions } = await withPatch({ checks: "blocked", pageSize: 1 });
    await actions();
    const pull = github.pulls[0]!;
    expect(pull.autoMerge).toBe("squash");
    pull.reviews = [
      ["first", "CHANGES_REQUESTED"],
      ["first", "COMMENTED"],
      ["second", "APPROVED"],
    ];
    github.settings.checks = "clean";
    expect([await actions(), pull.autoMerge]).toEqual([["web-1.x updated"], null]);
    expect(pull.body).toContain("but a review requests changes");
    pull.reviews.push(["first", "APPROVED"], ["third", "DISMISSED"]);
    expect(await actions()).toEqual(["web-1.x merged"]);
  });

  it("is withheld by a review that arrives during the run", async () => {
    const world = await withPatch();
    onceOpened(world, () => (world.github.pulls[0]!.reviews = [["first", "CHANGES_REQUESTED"]]));
    expect(await world.actions()).toEqual(["web-1.x created"]);
  });

  it("is withdrawn from a pull request that the run cannot review", async () => {
    const { github, charts, push, run } = await withPatch({ checks: "blocked" });
    await run();
    const pull = github.pulls[0]!;
    const restore = charts.override(/index/, reply(404));
    await run();
    expect(pull.autoMerge).toBe("squash");
    pull.reviews = [["first", "CHANGES_REQUESTED"]];
    await run();
    expect(pull.autoMerge).toBe(null);

    restore();
    pull.reviews = [];
    await run();
    expect(pull.autoMerge).toBe("squash");
    push((clone) => clone.write({ "unchecked.md": "" }), WEB_BRANCH);
    expect([actionsOf(await run()), pull.autoMerge]).toEqual([["web-1.x left-alone"], null]);
    pull.autoMerge = "merge";
    await run();
    expect(pull.autoMerge, "a person's own auto-merge stays").toBe("merge");
  });

  it("is withdrawn from an unreviewed pull request when the run's last merge moves the base", async () => {
    const { github, charts, publishAgent, run } = await withPatch({ checks: "blocked", agent: true });
    await run();
    charts.override(/index/, reply(404));
    await publishAgent("2.0.1");
    github.settings.checks = "clean";
    await run();
    expect(github.pulls).toMatchObject([{ merged: false, autoMerge: null }, { merged: true }]);
  });

  it("shows no secret in the pull request, however the chart spells it", async () => {
    const template = (key) => ({
      files: {
        "templates/settings.yaml": `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings }\ndata:\n  ${key}: {{ printf "%s %s" (toJson .Values.login) (urlquery .Values.login) | quote }}`,
      },
    });
    const { github, publish, run } = await startWorld({
      files: {
        [WEB]: `${webFile()}  valuesFrom: [{ kind: Secret, name: login, valuesKey: login, targetPath: login }]\n`,
        "clusters/prod/login.yaml":
          "apiVersion: v1\nkind: Secret\nmetadata: { name: login, namespace: flux-system }\nstringData: { login: Tr0ub4dor&3x }",
      },
    });
    publish("1.0.0", template("before"));
    publish("1.0.1", template("after"));
    const report = await run();
    expect(github.pulls[0]!.body).toMatch(/^\+ +after:/m);
    expect(JSON.stringify([report, github.pulls])).not.toContain("Tr0ub");
  });

  it.each([
    ["a value that the new chart refuses", { [WEB]: webFile({ greeting: "old" }) }, "created", { draft: true }],
    [
      "an ignore rule",
      { "gitops.yaml": "updates: { rules: [{ match: web, ignore: true }] }" },
      "closed",
      { merged: false },
    ],
    ["something harmless", { "notes.md": "" }, "merged", { merged: true }],
  ])("covers a base that gains %s during the run only after another check", async (_what, files, action, pull) => {
    const world = await withPatch();
    world.publish("1.0.1", STRICT);
    onceOpened(world, () => world.push((clone) => clone.write(files)));
    expect(await world.actions()).toEqual([`web-1.x ${action}`]);
    expect(world.github.pulls).toMatchObject([pull]);
  });

  it("does not wait for ever on a base that never rests", async () => {
    const { github, run } = await withPatch();
    github.intercept(({ route }) => {
      if (!route.includes("/rules/")) return;
      github.git(["update-ref", "refs/heads/main", github.git(["commit-tree", "main^{tree}", "-p", "main"], "More")]);
    });
    expect((await run()).warnings).toMatchObject([{ message: expect.stringContaining("its base moved") }]);
    expect(github.open()).toHaveLength(1);
  });

  it("goes through a merge queue once, and leaves it for a review or a newer version", async () => {
    const { github, publish, run, actions } = await withPatch({ mergeQueue: true });
    expect((await run()).updates).toMatchObject([{ pullRequest: { action: "created", autoMerge: true } }]);
    const pull = github.pulls[0]!;
    expect([pull.queued, github.takeWrites().filter((write) => write.endsWith("/merge"))]).toEqual([true, []]);
    expect([await actions(), github.takeWrites()]).toEqual([["web-1.x unchanged"], []]);
    publish("1.0.2");
    expect([await actions(), pull.queued]).toEqual([["web-1.x updated"], true]);
    pull.reviews = [["first", "CHANGES_REQUESTED"]];
    await run();
    expect(pull.queued).toBe(false);
  });

  it("says that Actions' own token starts no required check", async () => {
    const { run } = await withPatch({ checks: "blocked", user: { login: "github-actions[bot]", type: "Bot" } });
    expect((await run()).warnings).toMatchObject([{ fix: expect.stringContaining("App or a personal token") }]);
  });

  it("is not held up by releases that the update does not touch", async () => {
    const source = { url: "https://charts.example.com" };
    const { charts, actions } = await withPatch({
      files: {
        "clusters/prod/private.yaml": releaseFile("private", "1.0.0", { ...source, secretRef: { name: "login" } }),
        "clusters/prod/broken.yaml": releaseFile("broken", "1.0.0", source),
      },
    });
    charts.publish({ name: "private", version: "1.0.0" });
    charts.publish({ name: "broken", version: "1.0.0", ...BROKEN });
    charts.override(/private-1/, reply(401));
    expect(await actions()).toEqual(["web-1.x merged"]);
  });

  it("calls no error new that the base has too, and does not merge what it could not compare", async () => {
    const { github, publish, actions } = await withPatch();
    publish("1.0.0", BROKEN);
    publish("1.0.1", { files: { "templates/other.yaml": '{{ fail "another key is required" }}' } });
    expect(await actions()).toEqual(["web-1.x created"]);
    expect(github.pulls).toMatchObject([{ draft: false, body: expect.not.stringContaining("new error") }]);
    publish("1.0.2");
    expect(await actions()).toEqual(["web-1.x updated"]);
  });

  it.each(["templates/odd.yaml", "values.yaml"])("is not given to a chart whose %s only helm reads", async (file) => {
    const { github, publish, actions } = await withPatch();
    publish("1.0.1", { files: { [file]: "apiVersion: v1\nkind: Pod\nspec: [-]\n" } });
    expect(await actions()).toEqual(["web-1.x created"]);
    expect(github.open()).toMatchObject([{ autoMerge: null, body: expect.stringContaining("we cannot read") }]);
  });

  it("is not given to a chart whose digest in the index is stale", async () => {
    const { github, charts, run } = await withPatch();
    charts.override(/web-1\.0\.1\.tgz/, reply(200, packChart({ name: "web", version: "1.0.1", ...STRICT })));
    expect(await run()).toMatchObject({ errors: [], warnings: [{ message: expect.stringContaining("digest") }] });
    expect(github.open()).toMatchObject([{ autoMerge: null, body: expect.stringContaining("Doubtful downloads") }]);
  });
});
