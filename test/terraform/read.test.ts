import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { workTree } from "../../src/base/tree";
import { clusterNameOf, eksCalls, eksModuleOf, isUnknown, kubernetesVersionOf } from "../../src/repository/terraform";
import { knownEntries, loadHclParser, moduleCalls, openTerraform } from "../../src/repository/terraform";
import { folderAt, tempDir, type Files } from "../support/repo";
import { lacks } from "../support/tools";

const treeOf = (files: Files) => ({
  paths: () => Object.keys(files).sort(),
  size: (path: string) => files[path]?.length,
  read: (path: string) => (path in files ? Buffer.from(files[path]) : undefined),
});
const rootsOf = async (files: Files) => await openTerraform(treeOf(files)).rootsIn();
const valueOf = async (expression: string, rest = "", files = {}) =>
  (await rootsOf({ "main.tf": `module "m" {\n  x = ${expression}\n}\n${rest}`, ...files }))[0].instances[0].get("x");

describe("module calls", () => {
  it.each([
    ["plain text", (text: string) => text],
    ["CRLF", (text: string) => text.replaceAll("\n", "\r\n")],
    ["wide characters before it", (text: string) => `# größe 🚀\n${text}`],
  ])("gives the range of the version in %s", async (_, saved) => {
    const text = saved(`/* module "old" { version = "0" } */
module "eks" { # version = "1"
  addons  = { coredns = { version = "2" } }
  source  = "terraform-aws-modules/eks/aws"
  version = "~> 21.0" // pinned
}
`);
    const calls = (await openTerraform(treeOf({ "tf/eks.tf": text })).foldersIn()).flatMap(moduleCalls);
    expect(calls.map(({ name, folder }) => [name, folder])).toEqual([["eks", "tf"]]);
    expect(text.slice(calls[0].version.start, calls[0].version.end)).toBe("~> 21.0");
    expect(text.slice(calls[0].source.start, calls[0].source.end)).toBe("terraform-aws-modules/eks/aws");
    expect(calls[0].version.at.column).toBe(13);
  });

  it("locates a syntax fault and keeps the other files", async () => {
    const [folder] = await openTerraform(
      treeOf({ "a.tf": "locals {\n  a = = 1\n}\n", "b.tf": 'module "b" {}' }),
    ).foldersIn();
    expect(folder.problems).toMatchObject([{ file: "a.tf", line: 2, message: "not valid HCL" }]);
    expect(moduleCalls(folder).map((call) => call.name)).toEqual(["b"]);
  });

  it.each([
    ["terraform-aws-modules/eks/aws", "eks"],
    ["registry.opentofu.org/terraform-aws-modules/eks/aws//modules/karpenter", "karpenter"],
    ["git::https://github.com/terraform-aws-modules/terraform-aws-eks.git?ref=v20.1.0", "eks"],
    ["terraform-aws-modules/eks-pod-identity/aws", undefined],
  ])("knows %s as %s", (source, name) => expect(eksModuleOf(source)).toBe(name));
});

const DECLARATIONS = `
variable "env" { default = "prod" }
variable "size" {
  type    = string
  default = 3
}
variable "groups" {
  type    = map(object({ type = string, disk = optional(number, 50), spot = optional(bool) }))
  default = { gpu = { type = "p5.48xlarge" }, cpu = { type = "m6i.large", disk = 20 } }
}
locals {
  name = "ml-\${var.env}"
  key  = "team"
  tags = { a = "1", b = "2" }
}
`;

const EXPRESSIONS = [
  '"a\\n\\"b\\" \\\\ \\u00e9 $${x} %%{y} # not a comment"',
  '" ${local.name} ${var.size}  /* x */ "',
  '"${local.tags}"',
  '""',
  "1.30",
  'merge(local.tags, null, { b = "3", (local.key) = "ml", "x/y" : true })',
  '{\n a = "1"\n (local.key) = "ml"\n}',
  "merge([local.tags, { c = 1 }]...)",
  'true ? "a" : false ? "b" : "c"',
  'false ? "a" : false ? "b" : true ? "c" : "d"',
  '(true ? false : true) ? "a" : "b"',
  'var.env == "prod" && !(var.size == 3)',
  "1 + 2 * 3 - -4 % 3",
  "(1 + 2) * length(local.tags)",
  "2 < var.groups.cpu.disk",
  "var.groups",
  '{ for name, group in var.groups : "${name}-a" => group.disk if group.type != "m6i.large" }',
  '[for index, zone in ["a", "b"] : "${index}${zone}"]',
  '[for key, zone in toset(["b", "a", "b"]) : "${key}${zone}"]',
  'try(local.tags.c, local.tags["b"], "none")',
  'try(var.groups.gpu.disk, "none")',
  "can(local.tags.c)",
  'lookup(local.tags, "c", "none")',
  'coalesce(null, "", "x")',
  'concat(["a"], slice(["b", "c", "d"], 0, 2), keys(local.tags), values(local.tags))',
  'format("%s-%d", upper(local.name), 2)',
  'jsonencode({ b = [1, true, null], a = "<&>" })',
  'join("+", split("-", replace(local.name, "prod", "a-b")))',
  'element(["a", "b"], 3)',
  '["a", "b"].1',
  "range(3)",
];

describe("evaluation", () => {
  it.skipIf(lacks("tofu"))("agrees with OpenTofu", async () => {
    const folder = folderAt(tempDir("hcl"));
    const all = `[\n${EXPRESSIONS.join(",\n")}\n]`;
    folder.write({ "main.tf": `${DECLARATIONS}\nlocals {\n all = ${all}\n}\n` });
    const input = "jsonencode(local.all)";
    const printed = execFileSync("tofu", ["console"], { cwd: folder.dir, input, encoding: "utf8" });
    const real = JSON.parse(JSON.parse(printed.replaceAll("$${", "${").replaceAll("%%{", "%{")));
    folder.write({ "call.tf": 'module "m" {\n x = local.all\n}' });
    const ours = (await openTerraform(workTree(folder.dir)).rootsIn())[0].instances[0].get("x");
    const named = (values) => EXPRESSIONS.map((expression, index) => [expression, values[index]]);
    expect(named(ours)).toEqual(named(real));
  });

  it.each([
    "data.aws_region.current.name",
    "var.required",
    '"${var.required}-x"',
    'var.required ? "a" : "b"',
    'try(var.required.x, "fallback")',
    'file("x")',
    "local.loop",
    '"%{ if true }a%{ endif }"',
    "aws_subnet.all[*].id",
    "1 / 3",
  ])("leaves %s unknown", async (expression) => {
    const rest = 'variable "required" {}\nlocals {\n loop = local.loop\n}';
    expect(isUnknown(await valueOf(expression, rest))).toBe(true);
  });

  it("keeps what is certain of a merge with an unknown map", async () => {
    const { before, after } = Object.fromEntries(knownEntries(await valueOf("merge({before=1}, var.x, {after=2})")));
    expect([isUnknown(before), after]).toEqual([true, 2]);
  });

  it("takes a variable from the files that Terraform loads by itself, in its order", async () => {
    const files = { "terraform.tfvars": 'env = "a"', "a.auto.tfvars": 'env = "b"' };
    expect(await valueOf("var.env", DECLARATIONS, files)).toBe("b");
  });

  it("does not trust a default that a -var-file may replace", async () => {
    const files = { "envs/dev.tfvars": 'env = "dev"' };
    expect(isUnknown(await valueOf("var.env", DECLARATIONS, files))).toBe(true);
    expect(await valueOf("var.size", DECLARATIONS, files)).toBe("3");
  });

  it("applies override files", async () => {
    expect(await valueOf("1", "", { "a_override.tf": 'module "m" {\n x = 2\n}' })).toBe(2);
  });

  it("follows local modules with their callers' arguments, and locates values through locals", async () => {
    const roots = await rootsOf({
      "envs/prod/main.tf": 'module "c" {\n source = "../../modules/cluster"\n name = "prod"\n}',
      "modules/cluster/main.tf": `variable "name" { default = "never" }
locals {
  groups = {
    gpu = { min_size = 1 }
  }
}
module "eks" {
  source = "terraform-aws-modules/eks/aws"
  cluster_name = var.name
  cluster_version = "1.30"
  eks_managed_node_groups = merge(local.groups, {})
}
module "off" {
  source = "terraform-aws-modules/eks/aws"
  count = 0
}
module "karpenter" {
  source = "terraform-aws-modules/eks/aws//modules/karpenter"
  cluster_name = module.eks.cluster_name
}`,
    });
    expect(roots.map((root) => root.folder)).toEqual(["envs/prod"]);
    const calls = eksCalls(roots[0]);
    expect(calls.map((eks) => [clusterNameOf(eks), kubernetesVersionOf(eks)])).toEqual([["prod", "1.30"]]);
    expect(calls[0].at("eks_managed_node_groups", "gpu", "labels")).toMatchObject({ line: 4, column: 5 });
    expect(eksCalls(roots[0], "karpenter")[0].get("cluster_name")).toBe("prod");
  });
});

describe("odd input", () => {
  it.each([
    ["deep lists", `a = ${"[".repeat(20000)}${"]".repeat(20000)}`],
    ["deep blocks", "a {\n".repeat(5000) + "}\n".repeat(5000)],
    ["deep templates", `a = ${'"${'.repeat(2000)}1${'}"'.repeat(2000)}`],
    ["long sums", `a = ${"1 + ".repeat(20000)}1`],
    ["long references", `a = b${".c".repeat(20000)}`],
  ])("refuses %s and reads the next file", async (_, text) => {
    const parse = await loadHclParser();
    expect(parse("a.tf", text).problem).toMatchObject({ file: "a.tf" });
    expect(parse("b.tf", 'a = "${1}"').problem).toBeUndefined();
  });

  it.each(['"${local.lN}${local.lN}"', "[local.lN, local.lN]", "concat(local.lN, local.lN)", "local.lN"])(
    "gives up on a long chain of %s",
    async (step) => {
      const chain = Array.from({ length: 2000 }, (_, n) => `l${n + 1} = ${step.replaceAll("N", String(n))}`);
      const first = step.startsWith('"') ? '"x"' : '["x"]';
      for (const last of step === "local.lN" ? [2000] : [60, 2000]) {
        const value = await valueOf(`local.l${last}`, `locals {\nl0 = ${first}\n${chain.join("\n")}\n}`);
        expect(JSON.stringify(value)).toContain('"failed":false');
      }
    },
  );

  it("never throws on damaged files", async () => {
    const sample = `${DECLARATIONS}module "m" {\n source = "./"\n h = <<-E\n a \${1}\n E\n x = [${EXPRESSIONS.join(",\n")}]\n}`;
    const pieces = fc.constantFrom(
      ...'{ } [ ] ( ) " ${ %{ \\ <<E\n /* # = , . ? : for ... \0 é 🚀 null'.split(" "),
      "",
    );
    const damage = fc.array(fc.tuple(fc.nat(sample.length), fc.nat(12), pieces), { minLength: 1, maxLength: 3 });
    let evaluated = 0;
    const survives = async (edits) => {
      const text = edits.reduce((old, [at, cut, piece]) => old.slice(0, at) + piece + old.slice(at + cut), sample);
      const files = { "main.tf": text.replace('"./"', '"x"') };
      for (const instance of (await rootsOf(files)).flatMap((root) => root.instances)) {
        if (instance.get("x") !== undefined) evaluated++;
        expect(instance.at("x", 5, "b").line).toBeGreaterThan(0);
      }
    };
    await fc.assert(fc.asyncProperty(damage, survives), { seed: 1, numRuns: 500 });
    expect(evaluated).toBeGreaterThan(20);
  });
});
