// Single steps, in repositories as people have them.
import { beforeAll, describe, expect, it } from "vitest";
import { generate } from "../../src/commands/generate";
import { upgrade } from "../../src/commands/upgrade";
import { moduleCall } from "../bump/fixtures";
import { bootstrapped, fluxInstance, yaml } from "../flux/manifests";
import { reply, serve } from "../support/http-server";
import { tempRepo } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { generated, listSteps, useUpgrades } from "./world";

const eksOn = (name: string, minor: string, more = "") =>
  moduleCall(
    name,
    "terraform-aws-modules/eks/aws",
    "21.0.0",
    `  name = "${name}"\n  kubernetes_version = "${minor}"\n${more}`,
  );

const instanceOn = (version: string) => yaml(fluxInstance({ distribution: { version, registry: "ghcr.io/fluxcd" } }));

const BARE = `apiVersion: gitops-init/v1
tool: x
defaults:
  region: us-west-2
  kubernetesVersion: "1.34"
  apps: { karpenter: false, node-feature-discovery: false, aws-efa-k8s-device-plugin: false }
`;

describe.skipIf(lacks("helm", "kustomize", "flux"))("a step of an upgrade", () => {
  const { publisher, runIn, upgradeIn } = useUpgrades();
  let exported: string;
  let installed: string;
  beforeAll(async () => {
    exported = await must("flux", ["install", "--export", "--components=source-controller"]);
    installed = /Flux Version: (\S+)/.exec(exported)![1];
    const releases = ["v2.7.5", "v2.8.0", installed].map((tag_name) => ({ tag_name }));
    publisher.publishOnGitHub("flux2/releases", releases);
  });

  const withInstance = (version: string, minor: string) =>
    tempRepo({ ...bootstrapped(), "clusters/prod/flux.yaml": instanceOn(version), "main.tf": eksOn("prod", minor) });

  it("exports a bootstrapped Flux again, or says why it cannot", async () => {
    const file = "clusters/prod/flux-system/gotk-components.yaml";
    const old = exported.replaceAll(installed, "v2.7.5");
    const repo = tempRepo({ ...bootstrapped(), [file]: old, "main.tf": eksOn("prod", "1.34") });
    const { steps } = await upgradeIn(repo, { write: true });
    expect(listSteps(steps)).toEqual([`flux flux v2.7.5 ${installed}`, "kubernetes control plane 1.34 1.35"]);
    expect(repo.read(file)).toBe(exported);

    repo.write({ [file]: old.replace(/^# Flux Version.*\n/m, "") });
    const { skipped } = await upgradeIn(repo);
    expect(skipped).toContainEqual({ name: "Flux", code: "unreadable", reason: expect.stringContaining(file) });
  });

  it("moves a FluxInstance that clusters share, and says so", async () => {
    const listing = "resources: [flux-system/gotk-sync.yaml, ../../base]\n";
    const repo = tempRepo({
      ...bootstrapped("dev"),
      ...bootstrapped("prod"),
      "clusters/dev/kustomization.yaml": listing,
      "clusters/prod/kustomization.yaml": listing,
      "base/kustomization.yaml": "resources: [flux.yaml]\n",
      "base/flux.yaml": instanceOn("2.7.x"),
      "main.tf": eksOn("dev", "1.34") + eksOn("prod", "1.34"),
    });
    const { steps } = await upgradeIn(repo, { cluster: "dev", write: true });
    expect(steps[0]).toMatchObject({ type: "flux", written: true, reason: expect.stringContaining("dev and prod") });
    expect(repo.read("base/flux.yaml")).toBe(instanceOn("2.8.x"));
  });

  it("does not wait for a Flux that is ahead of the cluster", async () => {
    const { steps } = await upgradeIn(withInstance("2.x", "1.32"));
    expect(listSteps(steps)).toEqual(["kubernetes control plane 1.32 1.33"]);
  });

  it("guesses no version for a range when its lookup fails, and holds the control plane", async () => {
    const down = await serve(reply(404));
    const run = runIn(withInstance("2.x", "1.34"), { mirrors: { "api.github.com": down.url } });
    const { steps, notWritten } = await upgrade(run, { write: true }).finally(() => down.close());
    expect(listSteps(steps)).toEqual(["kubernetes control plane 1.34 1.35"]);
    expect(notWritten).toContain("a download failed");
  });

  it("moves the pinned add-ons that the new minor lacks, after the control plane", async () => {
    const aws = await serve((request, response) => {
      const isProxy = request.url!.includes("kube-proxy");
      const versions = isProxy ? ["1.34.0", "1.35.0", "1.35.3"] : ["1.12.1", "1.13.0"];
      const addonVersions = versions.map((version) => ({ addonVersion: `v${version}-eksbuild.1` }));
      reply(200, { addons: [{ addonVersions }] })(request, response);
    });
    const repo = await generated(`${BARE}clusters:
  dev:
    addons:
      kube-proxy: { version: v1.34.0-eksbuild.1 }
      coredns: { version: v1.12.1-eksbuild.1 }
`);
    const login = { AWS_ENDPOINT_URL: aws.url, AWS_ACCESS_KEY_ID: "dummy", AWS_SECRET_ACCESS_KEY: "dummy" };
    const write = async () => {
      const { steps } = await upgrade(runIn(repo, { env: { ...process.env, ...login } }), { to: "1.35", write: true });
      return listSteps(steps.filter(({ written }) => written))[0];
    };
    const written = [await write(), await write()];
    await aws.close();
    expect(written).toEqual([
      "kubernetes control plane 1.34 1.35",
      "addon kube-proxy v1.34.0-eksbuild.1 v1.35.0-eksbuild.1",
    ]);
    expect(repo.read("gitops.yaml")).toMatch(/v1.35.0-eksbuild.1[^]*v1.12.1-eksbuild.1/);
    expect((await generate(repo.dir, { check: true })).outcome).toBe("unchanged");
  });

  it("gives a cluster its own AMI release in place of one under defaults", async () => {
    const group = "  nodeGroups:\n    pinned: { instanceTypes: [m6i.large], amiVersion: 1.34.1-20251112 }\n";
    const repo = await generated(`${BARE}${group}clusters:\n  dev: {}\n  prod: {}\n`);
    expect((await upgradeIn(repo, { cluster: "dev", write: true })).notWritten).toBeUndefined();
    expect(repo.read("terraform/dev/eks.tf")).toContain("1.35.9-20260917");
    expect(repo.git("diff", "--name-only")).not.toContain("prod");
    expect((await generate(repo.dir, { check: true })).outcome).toBe("unchanged");
  });

  it("moves a cluster that is built elsewhere, with CRLF and no version in the config", async () => {
    const repo = await generated(`${BARE}clusters:\n  dev: { terraform: false }\n`);
    const file = "kubernetes/dev/flux/cluster.yaml";
    repo.edit("gitops.yaml", / {2}kubernetesVersion.*\n/, "");
    for (const path of ["gitops.yaml", file]) repo.write({ [path]: repo.read(path).replaceAll("\n", "\r\n") });
    const before = repo.read(file);
    const { steps } = await upgradeIn(repo, { write: true });
    expect(steps).toMatchObject([{ name: "control plane", appliedBy: "hand", written: true }]);
    expect(repo.read(file)).toBe(before.replace("1.34", "1.35"));
    expect((await generate(repo.dir, { check: true })).outcome).toBe("unchanged");
  });
});
