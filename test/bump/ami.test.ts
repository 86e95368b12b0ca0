import { beforeAll, describe, expect, it } from "vitest";
import { tempRepo } from "../support/repo";
import { config, holds, moduleCall, nodeClass, offers, usePublisher } from "./fixtures";

const publisher = usePublisher();
const ONLY = { only: ["al2023", "bottlerocket"] };

beforeAll(() => {
  const notes = (day: string, ...kubelets: string[]) => ({
    tag_name: `v${day}`,
    body: kubelets.map((kubelet) => `<td rowspan="5">${kubelet}-${day}</td>`).join("\n"),
  });
  publisher.publishOnGitHub("amazon-eks-ami/releases", [
    notes("20261101", "1.36.5"),
    notes("20261001", "1.36.4", "1.35.9", "1.34.12"),
  ]);
  publisher.publishOnGitHub("bottlerocket/tags", [
    { name: "v1.70.0", commit: { sha: "0123abcd".repeat(5) } },
    { name: "v1.61.0", commit: { sha: "4567cdef".repeat(5) } },
  ]);
});

const cluster = (groups: string, version = "20.37.0") =>
  moduleCall(
    "eks",
    "terraform-aws-modules/eks/aws",
    version,
    `  cluster_version = "1.35"\n  eks_managed_node_groups = {\n${groups}\n  }\n`,
  );

describe("a Bottlerocket alias", () => {
  it("moves as an AMI, in its own spelling", async () => {
    const repo = tempRepo({
      "a.yaml": nodeClass("bottlerocket@v1.60.0"),
      "b.yaml": nodeClass("bottlerocket@1.60.0", "b"),
    });
    const plan = await publisher.plan(repo);
    expect(offers(plan)).toEqual(["bottlerocket v1.60.0 v1.70.0", "bottlerocket 1.60.0 1.70.0"]);
    expect(plan.updates).toMatchObject([{ kind: "ami", branch: "gitops-init/bottlerocket-ami", automerge: false }]);
  });

  it("stops at the last release for a Kubernetes that has ended", async () => {
    const settings = config({ clusters: { a: { kubernetesVersion: "1.30" } } });
    const plan = await publisher.plan(
      tempRepo({ "kubernetes/a/x.yaml": nodeClass("bottlerocket@v1.60.0"), ...settings }),
    );
    expect(offers(plan)).toEqual(["bottlerocket v1.60.0 v1.61.0"]);
    expect(holds(plan)[0]).toContain("image for Kubernetes 1.30");
  });
});

describe("a node group's release", () => {
  it("moves within the group's Kubernetes, wherever its text stands", async () => {
    const files = (current: string, older: string, bottlerocket: string) => ({
      "main.tf": `${cluster(`    a = { ami_release_version = local.releases.main }
    b = { ami_release_version = var.held, cluster_version = "1.34" }
    c = { ami_release_version = "${bottlerocket}", ami_type = "BOTTLEROCKET_x86_64" }`)}
locals {
  releases = { main = "${current}" } # é
}
variable "held" {
  default = "1.34.0-20250101"
}
resource "aws_eks_node_group" "plain" {
  release_version = "${current}"
}
`,
      "terraform.tfvars": `held = "${older}"\n`,
    });
    const repo = tempRepo(files("1.35.0-20260114", "1.34.2-20260114", "1.60.0-aaaaaaaa"));
    const { updates } = await publisher.bump(repo, { ...ONLY, write: true });
    for (const [file, text] of Object.entries(files("1.35.9-20261001", "1.34.12-20261001", "1.70.0-0123abcd")))
      expect(repo.read(file)).toBe(text);
    expect(updates.map(({ branch }) => branch)).toEqual([
      "gitops-init/al2023-node-groups-ami",
      "gitops-init/bottlerocket-node-groups-ami",
    ]);
  });

  it.each([
    ["not-applied", '"1.35.0-20260114"', "21.0.0"],
    ["variable", "data.aws_ssm_parameter.release.value", "20.37.0"],
    ["unsupported", '"1.32.0-20250114", ami_type = "AL2_x86_64"', "20.37.0"],
  ])("is skipped as %s", async (code, value, module) => {
    const repo = tempRepo({ "main.tf": cluster(`a = { ami_release_version = ${value} }`, module) });
    expect(await publisher.plan(repo, { only: ["a"] })).toMatchObject({
      updates: [],
      skipped: [{ type: "ami", code }],
    });
  });

  it("moves in the config and the Terraform together, unless clusters share it", async () => {
    const groups = (amiVersion: string) => ({ nodeGroups: { system: { instanceTypes: ["m7i.large"], amiVersion } } });
    const defaults = { region: "us-west-2", kubernetesVersion: "1.35", ...groups("1.35.0-20260114") };
    const clusters = { a: groups("1.35.1-20260201"), b: {}, c: {} };
    const repo = tempRepo(config({ github: { repository: "acme/infra" }, defaults, clusters }));
    expect(await repo.cli(["generate"])).toMatchObject({ code: 0 });
    const { updates, skipped } = await publisher.bump(repo, { only: ["system"], write: true });
    expect(updates.flatMap(({ pins }) => pins.map(({ file, to }) => `${file} ${to}`))).toEqual([
      "gitops.yaml 1.35.9-20261001",
      "terraform/a/eks.tf 1.35.9-20261001",
    ]);
    expect(skipped.map(({ code }) => code)).toEqual(["shared", "shared", "shared"]);
    expect(await repo.cli(["generate", "--check"])).toMatchObject({ code: 0 });
  });
});
