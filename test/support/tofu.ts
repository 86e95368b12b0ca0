// Runs OpenTofu on a generated root module, without a registry unless a setting asks for the public one.
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { folderAt, tempDir } from "./repo";
import { must, run } from "./run";
import { lacks, PROVIDER_FOLDER, setting, unavailable } from "./tools";

const SOURCES = {
  eks: "terraform-aws-modules/eks/aws",
  karpenter: "terraform-aws-modules/eks/aws//modules/karpenter",
  vpc: "terraform-aws-modules/vpc/aws",
};

export type Program = "tofu" | "terraform";

const REGISTRIES = { tofu: "registry.opentofu.org", terraform: "registry.terraform.io" };

export const lacksTofu = (program: Program = "tofu") =>
  lacks(program) || unavailable("the Terraform providers", existsSync(PROVIDER_FOLDER));

/** A folder with the modules in `eks`, `vpc` and `kms`, or `public` for the registry. */
export const realModules = () => setting("GITOPS_TEST_MODULES", "the real Terraform modules");

/** For `describe.skipIf` around `validate`, which takes the modules' interfaces or else the real ones. */
export const lacksModules = () => lacksTofu() || (!process.env.GITOPS_TEST_DATA && !realModules());

function typeText(type): string {
  if (typeof type === "string") return type;
  if (!type.object) return Object.entries(type).map(([kind, item]) => `${kind}(${typeText(item)})`)[0];
  const attributes = Object.entries<{ type: unknown; required: boolean }>(type.object).map(
    ([name, one]) => `${name} = ${one.required ? typeText(one.type) : `optional(${typeText(one.type)})`}`,
  );
  return `object({ ${attributes.join(", ")} })`;
}

/** Modules that only declare the real ones' variables and outputs. */
function interfaceModules() {
  const { modules } = JSON.parse(readFileSync(join(process.env.GITOPS_TEST_DATA!, "module-interfaces.json"), "utf8"));
  const folder = folderAt(tempDir("modules"));
  for (const [key, source] of Object.entries(SOURCES)) {
    const variables = Object.entries<{ type: unknown; required: boolean }>(modules[source].variables).map(
      ([name, { type, required }]) =>
        `variable "${name}" {\n type = ${typeText(type)}\n${required ? "" : " default = null\n"}}`,
    );
    // Of no known type, as a real output is before the apply.
    const outputs = modules[source].outputs.map((name) => `output "${name}" { value = terraform_data.any.output }`);
    folder.write({ [`${key}/main.tf`]: ['resource "terraform_data" "any" {}', ...variables, ...outputs].join("\n") });
  }
  return Object.fromEntries(Object.keys(SOURCES).map((key) => [key, join(folder.dir, key)]));
}

function moduleManifest(dir: string, real: boolean) {
  const top = process.env.GITOPS_TEST_MODULES ?? "";
  const folders = real
    ? { eks: join(top, "eks"), karpenter: join(top, "eks/modules/karpenter"), vpc: join(top, "vpc") }
    : interfaceModules();
  const text = readdirSync(dir)
    .flatMap((name) => (name.endsWith(".tf") ? readFileSync(join(dir, name), "utf8") : []))
    .join("");
  const modules = [...text.matchAll(/^module "(\w+)" \{\n\s+source\s+= "(.+)"\n\s+version = "(.+)"/gm)].map(
    ([, Key, Source, Version]) => ({ Key, Source, Version, Dir: folders[Key] }),
  );
  const kms = { Key: "eks.kms", Source: "terraform-aws-modules/kms/aws", Version: "4.0.0", Dir: join(top, "kms") };
  return [...modules, ...(real ? [kms] : [])];
}

/** Runs the providers where they are. `init` would hash and copy the AWS provider's 800 MB for every root. */
function providerSettings() {
  const top = join(PROVIDER_FOLDER, "hashicorp");
  const only = (folder: string) => join(folder, readdirSync(folder)[0]);
  const overrides = readdirSync(top).map(
    (name) => `"hashicorp/${name}" = ${JSON.stringify(only(only(join(top, name))))}`,
  );
  return `provider_installation {\n dev_overrides {\n${overrides.join("\n")}\n}\n}\n`;
}

/** A copy of a root module that is ready to run, with local state. */
export async function rootModule(source: string, { real = false, program = "tofu" as Program } = {}) {
  real ||= !process.env.GITOPS_TEST_DATA;
  const folder = folderAt(tempDir("root"));
  cpSync(source, folder.dir, { recursive: true });
  const options = (env = {}) => ({
    cwd: folder.dir,
    env: { TF_CLI_CONFIG_FILE: join(folder.dir, "cli.tfrc"), ...env },
  });
  if (real) folder.write({ "versions.tf": folder.read("versions.tf").replace(/backend "s3" \{[^}]*\}/, "") });
  if (real && process.env.GITOPS_TEST_MODULES === "public") {
    folder.write({ "cli.tfrc": "" });
    await must(program, ["init", "-input=false", "-no-color"], options());
  } else {
    const modules = moduleManifest(folder.dir, real).map((one) => ({
      ...one,
      Source: `${REGISTRIES[program]}/${one.Source}`,
    }));
    folder.write({
      ".terraform/modules/modules.json": JSON.stringify({ Modules: [{ Key: "", Source: "", Dir: "." }, ...modules] }),
      "cli.tfrc": providerSettings(),
    });
    // Adds the modules' own submodules to the manifest.
    if (real) await must(program, ["get", "-no-color"], options());
  }
  return { ...folder, run: (args: string[], env = {}) => run(program, args, options(env)) };
}

/** Every error and warning of `tofu validate`, which notices a mistyped attribute inside an object. */
export async function validate(source: string, program: Program = "tofu"): Promise<string[]> {
  const result = await (await rootModule(source, { program })).run(["validate", "-json"]);
  return result
    .json()
    .diagnostics.filter(({ summary }) => summary !== "Provider development overrides are in effect")
    .map(({ severity, summary, detail }) => `${severity}: ${summary}: ${detail}`);
}

/** The diff that `tofu fmt` would apply; empty when there is none. */
export async function formatDiff(dir: string) {
  const { code, stdout, stderr } = await run("tofu", ["fmt", "-check", "-diff", "-recursive", "-no-color", dir]);
  return code === 0 ? "" : stdout + stderr;
}
