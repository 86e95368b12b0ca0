import { describe, expect, it } from "vitest";
import { plain } from "../../src/base/terminal";
import { diffDocument } from "../../src/commands/diff/document";
import { diffMarkdown } from "../../src/commands/diff/markdown";
import { diffText } from "../../src/commands/diff/text";
import { reviewChange } from "../../src/judge/review";
import { treeOf } from "../flux/manifests";
import { tempRepo } from "../support/repo";
import { runOver } from "../support/runs";

const FILES: Record<string, string> = {
  "infra/main.tf": `locals {
  cidr   = "10.0.0.0/16"
  motd   = "hello"
  unused = "one"
  suffix = "a"
  db     = { password = "hunter4" }
}

variable "kubernetes" {
  default = "1.33"
}

variable "owner" {
  type = string
}

variable "licence" {
  default   = "first-s3cr3t"
  sensitive = true
}

module "vpc" {
  source = "terraform-aws-modules/vpc/aws"
  cidr   = local.cidr
}

module "eks" {
  source             = "terraform-aws-modules/eks/aws"
  name               = "lab"
  kubernetes_version = var.kubernetes
  addons             = { coredns = { preserve = true } }
  access_entries     = { ops = { principal_arn = "arn:ops", policy_associations = { view = { policy_arn = "arn:view" } } } }
  node_security_group_additional_rules = {
    ssh = { description = "Shell", from_port = 22, to_port = 22, self = true }
  }
  eks_managed_node_groups = {
    gpu = { instance_types = ["g5.xlarge"], max_size = 2 }
  }
}

resource "aws_instance" "jump" {
  user_data = <<-EOT
    echo \${local.motd}
      indented
  EOT
  names    = [for zone in data.aws_availability_zones.all.names : "\${zone}-\${local.suffix}"]
  policy   = templatefile("\${path.module}/policy.json", {})
  licence  = upper(var.licence)
  owner    = var.owner
  login    = "admin/\${local.db.password}"
  password = "hunter2"
  env      = merge(data.external.env.result, { api_token = "tok-one" })
  lifecycle {
    ignore_changes = [ami]
  }
}
`,
  "infra/policy.json": '{ "Action": "s3:GetObject" }\n',
  "infra/prod.tfvars": 'owner = "ml"\n',
  "infra/.terraform.lock.hcl": 'provider "registry.terraform.io/hashicorp/aws" {\n  version = "6.1.0"\n}\n',
};

function review(...edits: [from: string, to: string][]) {
  const edit = (text: string) => edits.reduce((here, [from, to]) => here.replace(from, () => to), text);
  const after = Object.fromEntries(Object.entries(FILES).map(([path, text]) => [path, edit(text)]));
  expect(after).not.toEqual(FILES);
  return reviewChange(runOver(treeOf(FILES)), runOver(treeOf(after)));
}

describe("Terraform in a diff", () => {
  it("lists each argument with its effect, the worst first, without a Flux root", async () => {
    const result = await review(["max_size = 2", "max_size = 3"], ["g5.", "g6."], ["10.0.", "10.1."]);
    const group = "module.eks.eks_managed_node_groups.gpu";
    expect(diffDocument(result)).toMatchObject({ complete: true, skipped: [], risks: [] });
    expect(result.terraform).toMatchObject([
      {
        cluster: "lab",
        file: "infra/main.tf",
        address: "module.vpc.cidr",
        from: "10.0.0.0/16",
        to: "10.1.0.0/16",
        effect: "replaces-cluster",
      },
      { address: `${group}.instance_types`, effect: "replaces-nodes" },
      { address: `${group}.max_size`, from: "2", to: "3", effect: "updates" },
    ]);
    expect(diffText(result, plain)).toMatch(/^Applying the Terraform replaces the cluster/);
    expect(diffMarkdown(result)).toMatch(/^## .*\n\n> \[!CAUTION\]\n> Applying the Terraform replaces the cluster/);
  });

  it.each([
    ["a local that nothing reads", '"one"', '"two"', "local.unused"],
    ["a local in a heredoc", "hello", "bye", "aws_instance.jump.user_data"],
    ["the spaces in a heredoc", "  indented", "indented", "aws_instance.jump.user_data"],
    ["a local in the body of a for", '"a"', '"b"', "aws_instance.jump.names"],
    ["a lifecycle block", "[ami]", "[ami, tags]", "aws_instance.jump.lifecycle.ignore_changes"],
    ["a variable's type", "= string", "= any", "var.owner.type"],
    ["a tfvars file", '"ml"', '"hpc"', "var.owner"],
    ["a template's file", "s3:GetObject", "s3:*", "aws_instance.jump.policy"],
    ["the lock file", "6.1.0", "6.2.0", "provider.registry.terraform.io/hashicorp/aws.version"],
  ])("names an edit of %s as unknown", async (_what, from, to, address) => {
    expect((await review([from, to])).terraform).toMatchObject([{ address, effect: "unknown" }]);
  });

  it.each([
    ["a rule's port", "to_port = 22", "to_port = 23", "destroys"],
    ["a rule's description", '"Shell"', '"SSH"', "updates"],
    ["a default that is written out", "self = true", 'self = true, protocol = "tcp"', "updates"],
    ["a removed rule", "ssh = {", "# {", "destroys"],
    ["an entry's principal", "arn:ops", "arn:dev", "destroys"],
    ["an entry's policy", "arn:view", "arn:edit", "destroys"],
    ["a further policy", "{ view =", '{ edit = { policy_arn = "arn:edit" }, view =', "updates"],
    ["an add-on that moves before the nodes", "preserve = true", "preserve = true, before_compute = true", "destroys"],
  ])("tells whether the EKS module deletes a resource for %s", async (_what, from, to, effect) => {
    expect((await review([from, to])).terraform).toMatchObject([{ effect }]);
  });

  it.each([
    ['iam_role_additional_policies = { s3 = "arn:s3" }', "", "destroys"],
    ['iam_role_additional_policies = { s3 = "arn:s3" }', "iam_role_additional_policies = {}", "destroys"],
    ['iam_role_additional_policies = { s3 = "arn:s3" }', 'iam_role_additional_policies = { s3 = "arn:b" }', "destroys"],
    ["", 'iam_role_additional_policies = { s3 = "arn:s3" }', "updates"],
    ["", "iam_role_attach_cni_policy = false", "destroys"],
    ["iam_role_attach_cni_policy = false", "", "updates"],
  ])("tells whether a node role loses a policy, from [%s] to [%s]", async (from, to, effect) => {
    const [before, after] = [from, to].map((argument) => {
      const main = FILES["infra/main.tf"].replace("max_size = 2", `max_size = 2, ${argument}`);
      return runOver(treeOf({ ...FILES, "infra/main.tf": main }));
    });
    expect((await reviewChange(before, after)).terraform).toMatchObject([{ effect }]);
  });

  it("sees no change in comments, layout, or a value that moves into a local", async () => {
    const result = await review(
      ["[for zone in", "[\n    # One for each zone.\n    for  zone in"],
      ['name               = "lab"', "name = local.name # The name in EKS."],
      ["locals {", 'locals {\n  name = "lab"'],
    );
    expect(diffText(result, plain)).toBe("No changes.");
  });

  it("shows that a secret changes, and never the secret", async () => {
    const result = await review(
      ["first-s3", "second-s3"],
      ["hunter2", "hunter3"],
      ["hunter4", "hunter5"],
      ["tok-one", "tok-two"],
    );
    expect(result.terraform.map(({ to }) => to)).toEqual(
      result.terraform.map(() => expect.stringContaining("changed")),
    );
    expect(result.terraform.length).toBeGreaterThanOrEqual(4);
    expect(JSON.stringify(result) + diffText(result, plain)).not.toMatch(/s3cr3t|hunter|tok-/i);
  });

  it("names a file that does not parse, and takes none of its blocks for removed", async () => {
    expect(await review(['module "vpc" {', 'module "vpc" {{'])).toMatchObject({
      terraform: [],
      skipped: [{ name: "infra/main.tf", code: "terraform-unread" }],
      complete: false,
    });
  });

  it.each([
    ["1.34", []],
    ["1.35", [{ rule: "kubernetes-step", severity: "error" }]],
  ])("judges the step from Kubernetes 1.33 to %s", async (version, risks) => {
    expect((await review(["1.33", version])).risks).toMatchObject(risks);
  });

  it("counts for --exit-code, but not in a file that git ignores", async () => {
    const repo = tempRepo({ ...FILES, ".gitignore": "terraform.tfvars\n" });
    repo.commit();
    repo.write({ "infra/terraform.tfvars": 'owner = "me"\n' });
    expect(await repo.cli(["diff", "--exit-code"])).toMatchObject({ code: 0, stdout: "No changes.\n" });
    repo.edit("infra/main.tf", "max_size = 2", "max_size = 3");
    expect((await repo.cli(["diff", "--exit-code"])).code).toBe(1);
  });
});
