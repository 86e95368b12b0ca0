import { afterAll, describe, expect, it } from "vitest";
import { rendered } from "../support/config";
import { startGitHub } from "../support/github";
import { serve } from "../support/http-server";
import { folderAt, tempDir, tempRepo } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { runJob } from "./runner";

const CONFIG = `apiVersion: gitops-init/v1
github: { repository: acme/infra }
defaults:
  region: us-west-2
  admins: ["arn:aws:iam::111122223333:role/platform"]
clusters:
  dev: { terraform: { backend: { bucket: acme-state }, ci: plan } }
  prod: { terraform: { backend: { bucket: acme-state }, ci: apply } }
`;

const WORKFLOWS = Object.fromEntries(Object.entries(rendered(CONFIG)).filter(([path]) => path.startsWith(".github")));

/** A root module that needs no provider. Its secrets are not marked as sensitive. */
const rootModule = (word: string, more = "") => `resource "terraform_data" "kept" {
  input = "${word}"
}

resource "terraform_data" "swapped" {
  triggers_replace = "${word}"
}
${more}`;

async function appliedRepo() {
  const repo = tempRepo({
    ...WORKFLOWS,
    "terraform/prod/main.tf": rootModule("old-secret", '\nresource "terraform_data" "gone" {}\n'),
  });
  await must("terraform", ["-chdir=terraform/prod", "apply", "-auto-approve"], { cwd: repo.dir });
  repo.write({ "terraform/prod/main.tf": rootModule("new-secret", '\noutput "id" {\n  value = "a-secret"\n}\n') });
  return repo;
}

const codesOf = ({ steps }) => steps.map(({ name, code }) => `${name} ${code}`);

describe.skipIf(lacks("actionlint", "zizmor", "terraform", "jq"))("the Terraform workflows", () => {
  const servers: { close(): Promise<void> }[] = [];
  afterAll(() => Promise.all(servers.map((server) => server.close())));

  it("pass actionlint and zizmor", async () => {
    const { dir } = tempRepo(WORKFLOWS);
    expect(Object.keys(WORKFLOWS).filter((path) => path.includes("terraform"))).toHaveLength(2);
    await must("actionlint", [], { cwd: dir });
    await must("zizmor", ["--offline", "--strict-collection", "--persona", "auditor", ".github/workflows"], {
      cwd: dir,
    });
  });

  it("fail the check on a root module that is not formatted, or not valid", async () => {
    const repo = folderAt(tempDir("checkout"));
    const check = async (text: string) => {
      repo.write({ ...WORKFLOWS, "terraform/a/main.tf": text, "terraform/b/main.tf": "", "terraform/c/notes.md": "" });
      return codesOf(await runJob(repo, "check/terraform", {}, {}));
    };
    expect(await check(rootModule("x"))).toEqual(["Format 0", "Validate 0"]);
    expect(await check("locals {\n    a = local.b\n}\n")).toEqual(["Format 3", "Validate 1"]);
  });

  it("keep one comment that names the changes, worst first, and no value", async () => {
    const github = await startGitHub({ user: { login: "github-actions[bot]", type: "Bot" } });
    servers.push(github);
    const repo = await appliedRepo();
    github.addForkPull("change");
    const { GITHUB_TOKEN: token, ...env } = github.env;
    const contexts = { github: { token, event: { pull_request: { number: 1 } } } };
    const run = await runJob(repo, "terraform-prod/plan", contexts, env);
    expect(codesOf(run)).toEqual(["Plan 0", "Report 0"]);
    expect(github.comments[0].body).toContain(
      "    delete terraform_data.gone\n" +
        "    replace terraform_data.swapped (triggers_replace)\n" +
        "    create output.id\n" +
        "    update terraform_data.kept (input, output)\n",
    );
    expect(github.comments[0].body + run.summary).not.toContain("secret");

    repo.write({ "terraform/prod/main.tf": "not HCL" });
    expect(codesOf(await runJob(repo, "terraform-prod/plan", contexts, env))).toEqual(["Plan 1", "Report 0"]);
    expect(github.comments).toMatchObject([{ body: expect.stringContaining("The plan failed.") }]);
  });

  it("apply only what a reviewer approved", async () => {
    let rules: object[] = [];
    const api = await serve((_request, response) => response.end(JSON.stringify({ protection_rules: rules })));
    servers.push(api);
    const repo = await appliedRepo();
    const env = { GITHUB_API_URL: api.url, GITHUB_REPOSITORY: "acme/infra" };
    const github = { token: "x", event: { pull_request: {} } };
    const plan = () => runJob(repo, "terraform-prod/plan", { github }, env);
    const needs = { plan: await plan() };
    const apply = async () => codesOf(await runJob(repo, "terraform-prod/apply", { github, needs }, env));
    expect(await apply()).toEqual(["Require a reviewer 1"]);

    rules = [{ type: "required_reviewers" }];
    repo.write({ "terraform/prod/more.tf": 'resource "terraform_data" "more" {}' });
    expect(await apply()).toEqual(["Require a reviewer 0", "Plan 0", "Apply 1"]);

    repo.write({ "terraform/prod/more.tf": "" });
    expect(await apply()).toEqual(["Require a reviewer 0", "Plan 0", "Apply 0"]);
    expect(await plan()).toMatchObject({ outputs: { changes: "" }, summary: expect.stringContaining("No changes.") });
  });
});
