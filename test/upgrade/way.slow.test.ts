import { describe, expect, it } from "vitest";
import { check } from "../../src/commands/check";
import { generate } from "../../src/commands/generate";
import { moduleCall } from "../bump/fixtures";
import { bootstrapped, yaml } from "../flux/manifests";
import { workload } from "../check/cluster";
import { mirrorFlags } from "../support/chart-server";
import { tempRepo } from "../support/repo";
import { lacks } from "../support/tools";
import { CONFIG, generated, listSteps, useUpgrades } from "./world";

describe.skipIf(lacks("helm", "kustomize"))("upgrade", () => {
  const { publisher, runIn, upgradeIn } = useUpgrades();

  it("walks from 1.34 to 1.36, and leaves a sound repository after each step", async () => {
    const config = `${CONFIG}      train:
        disruption: { budgets: [{ nodes: "0" }] }
    nodeGroups:
      pinned: { instanceTypes: [m6i.large], amiVersion: 1.34.1-20251112 }
      held: { instanceTypes: [m6i.large], kubernetesVersion: "1.34" }
    apps:
      web: { repository: "https://charts.example.com", version: 1.0.0 }
`.replace("train:\n", "train:\n        amiVersion: v20251112\n");
    const repo = await generated(config);
    for (const file of ["eks", "karpenter"]) repo.edit(`terraform/dev/${file}.tf`, /"21\.\d+\.\d+"/, '"21.18.0"');
    repo.commit();
    const { steps, blockers } = await upgradeIn(repo, { to: "1.36" });
    expect(blockers).toEqual([]);
    expect(listSteps(steps)).toEqual([
      "chart karpenter 1.8.6 1.9.0",
      "chart web 1.0.0 2.0.0",
      "ami al2023 v20251112 v20260917",
      "kubernetes control plane 1.34 1.35",
      'kubernetes node group "pinned" 1.34 1.35',
      'ami the AMI of node group "pinned" 1.34.1-20251112 1.35.9-20260917',
      'kubernetes node group "system" 1.34 1.35',
      'manual node pool "train" 1.34 1.35',
      "module terraform-aws-modules/eks/aws 21.18.0 21.19.0",
      "chart karpenter 1.9.0 1.13.0",
      "kubernetes control plane 1.35 1.36",
      'kubernetes node group "pinned" 1.35 1.36',
      'ami the AMI of node group "pinned" 1.35.9-20260917 1.36.4-20260917',
      'kubernetes node group "system" 1.35 1.36',
      'kubernetes node group "held" 1.34 1.36',
      'manual node pool "train" 1.35 1.36',
    ]);

    const written = [];
    for (let round = 0; round <= steps.length; round++) {
      const made = (await upgradeIn(repo, { write: true })).steps.filter((step) => step.written);
      if (made.length === 0) break;
      written.push(...made);
      const { findings } = await check(runIn(repo), { base: "HEAD" });
      expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
      expect((await generate(repo.dir, { check: true })).outcome).toBe("unchanged");
      repo.commit();
    }
    expect(listSteps(written)).toEqual(listSteps(steps.filter(({ type }) => type !== "manual")));
    expect(repo.read("gitops.yaml")).toBe(
      config
        .replaceAll('"1.34"', '"1.36"')
        .replace("1.34.1-20251112", "1.36.4-20260917")
        .replace("version: 1.0.0", "version: 2.0.0")
        .replace(/(?<=clusters:[^]*)v20251112/g, "v20260917"),
    );
  });

  const addObjects =
    (...objects: object[]) =>
    (repo) => {
      repo.write({ "kubernetes/dev/apps/mine.yaml": yaml(...objects) });
      repo.edit("kubernetes/dev/apps/kustomization.yaml", "resources:\n", "resources:\n  - mine.yaml\n");
    };
  const budget = (apiVersion: string, spec: object) => ({
    apiVersion,
    kind: "PodDisruptionBudget",
    metadata: { name: "mine", namespace: "default" },
    spec: { selector: { matchLabels: { app: "mine" } }, ...spec },
  });
  const group = (settings: string) => `    nodeGroups:\n      mine: { ${settings} }\n`;
  const BLOCK =
    "instanceTypes: [m6i.large], capacityType: capacity-block, capacityReservation: cr-0123456789abcdef0, availabilityZones: [us-west-2a]";

  it.each([
    ["api-not-served", "", addObjects(budget("policy/v1beta1", { maxUnavailable: 1 }))],
    ["eviction-blocked", "", addObjects(workload("Deployment", "mine"), budget("policy/v1", { minAvailable: 1 }))],
    ["chart-kubernetes", '    apps:\n      abandoned: { repository: "https://charts.example.com", version: 1.0.0 }\n'],
    ["node-version", group('instanceTypes: [m6i.large], kubernetesVersion: "1.31"')],
    ["capacity-block-running", group(`${BLOCK}, minSize: 1`)],
    ["config-drift", "", (repo) => repo.edit("gitops.yaml", '"1.34"', '"1.36"')],
  ])("writes nothing past %s", async (rule, more, plant = (_repo) => {}) => {
    const repo = await generated(CONFIG + more);
    plant(repo);
    repo.commit();
    const { blockers } = await upgradeIn(repo, { write: true });
    expect(blockers.map((blocker) => blocker.rule)).toEqual([rule]);
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  it("moves a variable in someone's own Terraform, but none that another cluster shares", async () => {
    const root = (name: string) =>
      moduleCall(
        name,
        "terraform-aws-modules/eks/aws",
        "20.37.0",
        `  cluster_name = "${name}"\n  cluster_version = var.eks\n`,
      );
    const addons = '  cluster_addons = { kube-proxy = { addon_version = "v1.34.0-eksbuild.2" } }\n}\n';
    const repo = tempRepo({
      ...bootstrapped(),
      "infra/main.tf": `# Since 1.34\nvariable "eks" { default = "1.34" }\n${root("prod").replace(/}\n$/, addons)}`,
      "infra/terraform.tfvars": 'eks = "1.34"\n',
    });
    repo.commit();
    const { code, stdout } = await repo.cli(["upgrade", "--write", ...mirrorFlags(publisher.mirrors())], {
      env: { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined },
    });
    expect([code, repo.git("diff", "--name-only"), repo.read("infra/terraform.tfvars")]).toEqual([
      0,
      "infra/terraform.tfvars",
      'eks = "1.35"\n',
    ]);
    expect(stdout).toMatch(/written: control plane, 1.34 to 1.35[^]*kube-proxy, v1.34.0-eksbuild.2 \(by hand\)/);

    repo.write({ ...bootstrapped("dev"), "infra/dev.tf": root("dev") });
    repo.commit();
    await expect(upgradeIn(repo)).rejects.toThrow("several clusters");
    expect((await upgradeIn(repo, { cluster: "dev", write: true })).notWritten).toContain("this cluster alone");
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  it.each([
    ["1.33", "on 1.34 already"],
    ["1.99", "does not know"],
    ["next", "not a Kubernetes minor"],
  ])("refuses --to %s", async (to, message) => {
    await expect(upgradeIn(await generated(), { to })).rejects.toThrow(message);
  });
});
