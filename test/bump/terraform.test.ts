import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startProviderRegistry } from "../support/provider-registry";
import { folderAt, tempDir, tempRepo, type Repo } from "../support/repo";
import { run } from "../support/run";
import { lacks } from "../support/tools";
import { holds, offers, usePublisher } from "./fixtures";

const publisher = usePublisher();
const LOCK = ".terraform.lock.hcl";

const requires = (version: string, rest = "") =>
  `terraform {\n  required_providers {\n    demo = { source = "hashicorp/demo", version = "${version}" }\n  }\n}\n${rest}`;
const calls = (source: string) => `module "inner" {\n  source = "${source}"\n}\n`;
const lock = (version: string, constraints: string) => `provider "registry.opentofu.org/hashicorp/demo" {
  version     = "${version}"
  constraints = "${constraints}"
  hashes = [
    "h1:${"A".repeat(43)}=",
    "zh:${"0".repeat(64)}",
  ]
}
`;

describe("a provider", () => {
  let registry: Awaited<ReturnType<typeof startProviderRegistry>>;
  beforeAll(async () => void (registry = await startProviderRegistry(["5.0.0", "5.4.0", "6.1.0"])));
  afterAll(() => registry.close());
  const bump = (repo: Repo, options = {}) =>
    publisher.bump(repo, {
      mirrors: { "registry.opentofu.org": registry.url, "registry.terraform.io": registry.url },
      ...options,
    });

  it("downloads no package to list an update", async () => {
    const report = await bump(tempRepo({ "main.tf": requires("~> 5.0"), [LOCK]: lock("5.0.0", "~> 5.0") }));
    expect(offers(report)).toEqual([
      "hashicorp/demo 5.0.0 5.4.0",
      "hashicorp/demo 5.0.0 6.1.0",
      "hashicorp/demo ~> 5.0 ~> 6.1",
    ]);
    expect(registry.requests.filter(({ path }) => path.endsWith(".zip"))).toEqual([]);
  });

  it.skipIf(lacks("tofu")).each([
    ["an exact version in a module", ">= 4", "5.0.0", ">= 4.0.0, 5.0.0", false, "5.4.0"],
    ["ranges that are widened", "~> 5.0", ">= 5, < 6", ">= 5.0.0, ~> 5.0, < 6.0.0", true, "6.1.0"],
  ])("leaves a lock that tofu accepts and would not change, for %s", async (_name, outer, inner, terms, major, to) => {
    const repo = tempRepo({
      "main.tf": requires(outer, calls("./inner")),
      "inner/main.tf": requires(inner),
      [LOCK]: lock("5.0.0", terms),
    });
    expect(await bump(repo, { write: true, major })).toMatchObject({ errors: [] });
    const written = repo.read(LOCK);
    expect(written).toContain(`version     = "${to}"`);
    expect([written.match(/"h1:/g)?.length, written.match(/"zh:/g)?.length]).toEqual([4, 5]);

    const home = folderAt(tempDir());
    home.write({ "cli.tfrc": registry.tofuSettings });
    const env = { TF_CLI_CONFIG_FILE: join(home.dir, "cli.tfrc"), SSL_CERT_FILE: registry.certificate };
    const init = await run("tofu", ["init", "-lockfile=readonly", "-no-color"], { cwd: repo.dir, env });
    expect(init).toMatchObject({ code: 0, stderr: "" });
    // It warns when it would have added a hash or changed a constraint.
    expect(init.stdout).not.toContain("lock file not updated");
  });

  it("stays within what a module from elsewhere asks for", async () => {
    const main = requires(">= 5.0", calls("https://example.com/module.zip"));
    const report = await bump(tempRepo({ "main.tf": main, [LOCK]: lock("5.0.0", ">= 5.0.0, < 6.0.0") }));
    expect(offers(report)).toEqual(["hashicorp/demo 5.0.0 5.4.0"]);
    expect(holds(report)).toEqual([`hashicorp/demo 6.1.0: a module asks for "< 6.0.0", as ${LOCK} records`]);
  });

  it("moves without a lock, and not beside one that cannot be read", async () => {
    const repo = tempRepo({
      "a/main.tf": requires("= 5.0.0"),
      "b/main.tf": requires("5.0.0"),
      [`b/${LOCK}`]: "provider {",
    });
    const { skipped } = await bump(repo, { write: true });
    expect([repo.read("a/main.tf"), repo.read("b/main.tf")]).toEqual([requires("= 5.4.0"), requires("5.0.0")]);
    expect(skipped).toMatchObject([{ type: "provider", file: "b/main.tf", code: "unreadable" }]);
  });
});

describe("a helm_release", () => {
  const resource = (name: string, version: string, repository = '"https://charts.example.com"') =>
    `resource "helm_release" "${name}" {\n  repository = ${repository}\n  chart = "app"\n  version = ${version}\n}\n`;

  it("moves where its version is written, through a module's variable and for_each", async () => {
    publisher.publish("app", ["1.0.0", "1.2.0"]);
    const files = (version: string) => ({
      "main.tf": [
        resource("plain", `"${version}"`),
        resource("each", `each.value.version\n  for_each = { one = { version = "${version}" } }`),
        resource("computed", 'format("%s", "1.0.0")'),
        resource("named", '"1.0.0"', '"stable"'),
        `module "inner" {\n  source = "./inner"\n  wanted = "${version}"\n}\n`,
      ].join(""),
      "inner/main.tf": `variable "wanted" {\n  default = "1.0.0"\n}\n${resource("inner", "var.wanted")}`,
    });
    const repo = tempRepo(files("1.0.0"));
    const { skipped, updates } = await publisher.bump(repo, { write: true });
    for (const [file, text] of Object.entries(files("1.2.0"))) expect(repo.read(file)).toBe(text);
    expect(skipped.map(({ code }) => code)).toEqual(["variable", "no-source"]);
    expect(updates[0].notes).toMatchObject([{ text: expect.stringContaining("apply the Terraform") }]);
  });
});
