import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { check } from "../../src/commands/check";
import { generate } from "../../src/commands/generate";
import { startRun } from "../../src/model/run";
import { lacks } from "../support/tools";
import { actionsOf, useWorlds } from "./world";

const startWorld = useWorlds();

const CONFIG = stringify({
  apiVersion: "gitops-init/v1",
  tool: "x",
  updates: { rules: [{ match: "web", automerge: "patch" }] },
  clusters: {
    c: {
      region: "us-west-2",
      terraform: false,
      apps: {
        karpenter: false,
        "node-feature-discovery": false,
        "aws-efa-k8s-device-plugin": false,
        web: { repository: "https://charts.example.com", version: "1.0.0" },
      },
    },
  },
});

describe.skipIf(lacks("helm", "kustomize"))("a generated folder of a larger repository", () => {
  it("goes from generate to a merged bump, with its diff, and has no drift afterwards", async () => {
    const world = await startWorld({ files: { "infra/eks/gitops.yaml": CONFIG } });
    const root = join(world.repo.dir, "infra/eks");
    await generate(root);
    world.repo.commit();
    world.repo.git("push", "-q", "origin", "main");
    world.publish("1.0.1");
    const preview = await world.run({ root, dryRun: true });
    expect(preview.updates[0].pullRequest.body).toContain("1.0.1");
    expect(actionsOf(await world.run({ root }))).toEqual(["c/web-1.x merged"]);
    world.repo.git("pull", "-q", "origin", "main");
    expect(world.repo.git("diff", "--name-only", "HEAD^").split("\n")).toEqual([
      "infra/eks/gitops.yaml",
      "infra/eks/kubernetes/c/apps/web/web/app/helmrelease.yaml",
    ]);
    expect((await generate(root, { check: true })).outcome).toBe("unchanged");
    const { mirrors, env } = world;
    expect(await check(startRun({ root, mirrors, env }))).toMatchObject({ findings: [], complete: true });
    const flags = Object.entries(mirrors).flatMap(([host, url]) => ["--mirror", `${host}=${url}`]);
    const { json } = await world.repo.cli(["-C", "infra/eks", "diff", "--base", "HEAD^", "--json", ...flags], { env });
    expect(json().releases).toMatchObject([{ from: "1.0.0", to: "1.0.1" }]);
  });
});
