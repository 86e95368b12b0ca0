import { beforeAll, describe, expect, it } from "vitest";
import { editsFor } from "../../src/commands/bump";
import { workTree } from "../../src/base/tree";
import { reply } from "../support/http-server";
import { tempRepo } from "../support/repo";
import { usePublisher } from "./fixtures";

const publisher = usePublisher();

const CONFIG = `apiVersion: gitops-init/v1
github: { repository: acme/infra }
defaults:
  region: us-west-2
  kubernetesVersion: "1.35"
  apps:
    karpenter: { repository: "https://charts.example.com", version: 1.12.2 }
    aws-efa-k8s-device-plugin: { repository: "https://charts.example.com", version: v0.5.29 }
    node-feature-discovery: { repository: "https://charts.example.com" }
clusters:
  dev:
    nodePools:
      general:
        amiVersion: v20260114
    apps:
      karpenter:
        version: 1.13.0
      node-feature-discovery:
        version: 0.17.1 # as tested
  prod: {}
`;

beforeAll(() => {
  for (const chart of ["karpenter", "karpenter-crd"]) publisher.publish(chart, ["1.14.1"]);
  publisher.publish("node-feature-discovery", ["0.99.0"]);
  publisher.publish("aws-efa-k8s-device-plugin", ["v0.5.99"]);
  const server = publisher.server();
  server.publishModule("terraform-aws-modules/eks/aws", ["21.99.0"]);
  server.publishModule("terraform-aws-modules/vpc/aws", ["6.99.0"]);
  server.override(/terraform.json/, reply(200, { "modules.v1": "/v1/modules/", "providers.v1": "/v1/providers/" }));
  server.override(/hashicorp\/aws\/versions/, reply(200, { versions: [{ version: "7.1.0" }] }));
  server.override(/amazon-eks-ami\/tags/, reply(200, [{ name: "v20990101" }], { "content-type": "application/json" }));
});

describe("a generated repository", () => {
  it("merges its bump branches in either order, and has no drift afterwards", async () => {
    const repo = tempRepo({ "gitops.yaml": CONFIG });
    const succeeds = async (...args: string[]) => expect(await repo.cli(args)).toMatchObject({ code: 0 });
    await succeeds("generate");
    const base = repo.commit();
    const { updates, errors, skipped } = await publisher.plan(repo);
    expect(errors).toEqual([]);
    expect(skipped.map(({ file }) => file)).toEqual(["gitops.yaml", "gitops.yaml"]);
    expect(updates).toHaveLength(14);
    for (const update of updates) {
      repo.git("switch", "-qc", update.branch, base);
      repo.write(Object.fromEntries(editsFor(workTree(repo.dir), update)));
      repo.commit(update.title);
    }

    const branches = updates.map(({ branch }) => branch);
    const trees = [];
    for (const order of [branches, branches.toReversed()]) {
      repo.git("switch", "-q", "--detach", base);
      for (const [index, branch] of order.entries()) {
        repo.git("merge", "--no-edit", branch);
        if (index === 1 || index === order.length - 1) await succeeds("generate", "--check");
      }
      trees.push(repo.git("rev-parse", "HEAD^{tree}"));
    }
    expect(trees[0]).toBe(trees[1]);
    expect(repo.read("gitops.yaml")).toBe(
      CONFIG.replace("v20260114", "v20990101").replace("1.13.0", "1.14.1").replace("0.17.1", "0.99.0"),
    );
    await succeeds("generate");
    expect(repo.git("status", "--porcelain")).toBe("");
    expect((await publisher.plan(repo)).updates).toEqual([]);
  });
});
