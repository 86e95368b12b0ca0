import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { check } from "../../src/commands/check";
import { generate } from "../../src/commands/generate";
import { workTree } from "../../src/base/tree";
import { configMap, helmRepository, yaml } from "../flux/manifests";
import { startChartServer, type ChartServer } from "../support/chart-server";
import { tempRepo } from "../support/repo";
import { lacks } from "../support/tools";
import { CHARTS, lineOf, release, TODAY } from "./cluster";
import { runOver } from "../support/runs";

const apps = { karpenter: false, "node-feature-discovery": false, "aws-efa-k8s-device-plugin": false };
const lab = { region: "us-east-2", apps, nodePools: { general: false } };
const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "team" } };

describe.skipIf(lacks("helm", "kustomize"))("namespaces in a generated cluster", () => {
  let server: ChartServer;
  beforeAll(async () => {
    server = await startChartServer([{ name: "app", version: "1.0.0", files: {} }]);
  });
  afterAll(() => server.close());

  it.each([
    [["namespace: taem"], [namespace, configMap("a", {}, "taem")]],
    [["targetNamespace: team"], [release("app", { targetNamespace: "team" })]],
    [[], [namespace, configMap("a", {}, "team")]],
    [[], [release("app", { targetNamespace: "team", install: { createNamespace: true } })]],
  ])("are missing at %j", async (lines, objects) => {
    const repo = tempRepo({ "gitops.yaml": stringify({ apiVersion: "gitops-init/v1", clusters: { lab } }) });
    await generate(repo.dir);
    const files = { "kubernetes/lab/flux/own.yaml": yaml(helmRepository(`https://${CHARTS}`), ...objects) };
    repo.write(files);
    repo.edit("kubernetes/lab/flux/kustomization.yaml", "resources:\n", "resources:\n  - own.yaml\n");
    const { findings, complete } = await check(
      runOver(workTree(repo.dir), { mirrors: { [CHARTS]: server.url }, now: TODAY }),
    );
    expect(complete).toBe(true);
    expect(findings.flatMap((one) => (one.rule === "namespace-missing" ? lineOf(files, one) : []))).toEqual(lines);
  });
});
