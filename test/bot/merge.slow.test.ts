import { describe, expect, it, vi } from "vitest";
import { refuse } from "../support/github";
import { reply } from "../support/http-server";
import { lacks } from "../support/tools";
import { AGENT, BROKEN, offerPatch, useWorlds, WEB, WEB_BRANCH, webFile, type WorldOptions } from "./world";

vi.mock(import("../../src/base/program"), async (original) =>
  (await import("./programs")).shareProgramRuns(await original()),
);

describe.skipIf(lacks("helm", "kustomize", "docker-registry"))("merging", () => {
  const startWorld = useWorlds();
  const withPatch = (options?: WorldOptions) => offerPatch(startWorld, options);

  it("merges at the checked commit, and checks the next update against the result", async () => {
    const { github, publishAgent, actions, show } = await withPatch({ agent: true, allowSquash: false });
    await publishAgent("2.0.1");
    expect(await actions()).toEqual(["agent-2.x merged", "web-1.x merged"]);
    const merges = github.exchanges.filter(({ route }) => route.endsWith("/merge"));
    expect(merges.map(({ body }) => body.sha)).toEqual(github.pulls.map(({ head }) => head));
    expect(show(github.pulls[1]!.head, AGENT) + show("main", WEB)).toMatch(/2\.0\.1[^]*1\.0\.1/);
    expect([...github.branches().keys()]).toEqual(["main"]);
  });

  it("turns auto-merge on once, and off before a step that the rule does not cover is pushed", async () => {
    const { github, publish, actions } = await withPatch({ checks: "blocked" });
    await actions();
    expect(github.open()).toMatchObject([{ autoMerge: "squash" }]);
    github.takeWrites();
    expect([await actions(), github.takeWrites()]).toEqual([["web-1.x unchanged"], []]);
    publish("1.1.0");
    await actions();
    expect([github.takeWrites()[0], github.pulls[0]!.autoMerge]).toEqual(["POST /graphql", null]);
  });

  it("turns auto-merge off when the rule goes", async () => {
    const { github, push, actions } = await withPatch({ checks: "blocked" });
    await actions();
    push((clone) => clone.git("rm", "-q", "gitops.yaml"));
    await actions();
    expect(github.open()).toMatchObject([{ autoMerge: null }]);
  });

  it.each([
    [{ checks: "blocked", allowAutoMerge: false }, '"Allow auto-merge" is off'],
    [{ checks: "unstable" }, "a check on it has not passed"],
  ] as const)("waits with %j, says why, and merges later", async (settings, why) => {
    const { github, run, actions } = await withPatch(settings);
    expect((await run()).warnings).toMatchObject([{ message: expect.stringContaining(why) }]);
    github.settings.checks = "clean";
    expect(await actions()).toEqual(["web-1.x merged"]);
  });

  it("does not merge a commit that was pushed after the check", async () => {
    const { github, push, actions, show } = await withPatch();
    github.intercept(({ route }) => {
      if (route.endsWith("/merge")) push((clone) => clone.write({ "unchecked.md": "" }), WEB_BRANCH);
    });
    expect(await actions()).toEqual(["web-1.x created"]);
    expect(show("main", WEB)).toContain("1.0.0");
  });

  it("never merges an AMI, and says that it replaces nodes", async () => {
    const nodeClass = `apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: { name: general }
spec:
  amiSelectorTerms:
    - alias: al2023@v20260601
`;
    const updates = { rules: [{ match: "*", automerge: "major" }] };
    const { github, actions } = await startWorld({ updates, files: { "clusters/prod/nodes.yaml": nodeClass } });
    github.tags.set("awslabs/amazon-eks-ami", ["v20260724", "v20260601"]);
    expect(await actions()).toEqual(["al2023-ami created"]);
    expect(github.open()).toMatchObject([
      { autoMerge: null, body: expect.stringMatching(/replaces nodes[^]*### Versions/) },
    ]);
  });

  it("does not merge a version again after it was taken back", async () => {
    const { github, push, actions } = await withPatch();
    await actions();
    push((clone) => clone.edit(WEB, "1.0.1", "1.0.0"));
    expect([await actions(), await actions()]).toEqual([["web-1.x created"], ["web-1.x unchanged"]]);
    expect(github.open()[0]!.body).toContain("taken back");
  });

  it("does not merge again the one member of a group that was taken back", async () => {
    const updates = { rules: [{ match: "*", group: "all", automerge: "patch" }] };
    const { publishAgent, push, actions } = await withPatch({ updates, agent: true });
    await publishAgent("2.0.1");
    expect(await actions()).toEqual(["all merged"]);
    push((clone) => clone.edit(WEB, "1.0.1", "1.0.0"));
    expect(await actions()).toEqual(["all created"]);
  });

  it("does not merge a closed version that an open pull request falls back to", async () => {
    const { github, publish, push, actions } = await withPatch({ checks: "unstable" });
    await actions();
    github.pulls[0]!.state = "closed";
    publish("1.1.0");
    await actions();
    github.settings.checks = "clean";
    push((clone) => clone.edit("gitops.yaml", "automerge: patch", "automerge: patch\n      ignore: [1.1.0]"));
    expect(await actions()).toEqual(["web-1.x updated"]);
    expect(github.open()[0]!.body).toContain("someone closed");
  });

  it("keeps a person's hold through a version that has an error", async () => {
    const { github, publish, actions } = await withPatch({ checks: "unstable" });
    await actions();
    github.pulls[0]!.draft = true;
    github.settings.checks = "clean";
    publish("1.0.2", BROKEN);
    await actions();
    publish("1.0.3");
    expect([await actions(), github.pulls[0]!.draft]).toEqual([["web-1.x updated"], true]);
  });

  it("reports a merge although a label and the branch's deletion are refused", async () => {
    const updates = { labels: ["new"], rules: [{ match: "*", automerge: "patch" }] };
    const { github, run } = await withPatch({ updates });
    github.intercept(({ route }) =>
      route.endsWith("/labels") ? refuse(403, "No") : route.startsWith("DELETE") ? refuse(422, "No") : undefined,
    );
    expect(await run()).toMatchObject({ updates: [{ pullRequest: { action: "merged" } }], warnings: [{}, {}] });
  });

  it.each([
    ["error", BROKEN],
    ["warning", { files: { "values.yaml": "salutation: hello\n" } }],
  ])("does not merge with a new %s", async (severity, chart) => {
    const { github, publish, actions } = await withPatch({ files: { [WEB]: webFile({ greeting: "hi" }) } });
    publish("1.0.1", chart);
    expect(await actions()).toEqual(["web-1.x created"]);
    expect(github.open()).toMatchObject([{ autoMerge: null, body: expect.stringContaining(`1 new ${severity}`) }]);
  });

  it("does not merge while the chart cannot be downloaded, and does once it can", async () => {
    const { github, charts, run, actions } = await withPatch();
    const restore = charts.override(/1\.0\.1\.tgz/, reply(503));
    expect((await run()).errors).toMatchObject([{ name: "web" }]);
    expect(github.open()[0]!.body).toContain("Not checked");
    restore();
    expect(await actions()).toEqual(["web-1.x merged"]);
  });
});
