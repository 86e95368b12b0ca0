import { describe, expect, it } from "vitest";
import { faultsIn, rendered } from "../support/config";
import { folderAt, tempDir } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";

const ADMIN = "arn:aws:iam::111122223333:role/platform";

const configOf = (cluster = {}, github: object = { repository: "acme/infra" }) =>
  JSON.stringify({
    apiVersion: "gitops-init/v1",
    github,
    defaults: { region: "us-west-2", admins: [ADMIN], terraform: { backend: { bucket: "acme-state" }, ci: "apply" } },
    clusters: { dev: {}, prod: cluster },
  });

/** The documents in ci.tf as OpenTofu reads them: each role's trust, then its policy. */
async function readDocuments(text: string) {
  const documents = [...text.matchAll(/= jsonencode\((\{\n[^]*?\n {2}\})\)/g)].map(([, document]) => document);
  const folder = folderAt(tempDir("documents"));
  folder.write({ "main.tf": `locals {\n all = [${documents.join(",")}]\n}\n` });
  const printed = await must("tofu", ["console"], { cwd: folder.dir, input: "jsonencode(local.all)" });
  return JSON.parse(JSON.parse(printed));
}

const isLike = (value: string, pattern: string) => new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(value);

function admits({ Statement: [{ Condition }] }, sub: string, ref: string) {
  const claims = { aud: "sts.amazonaws.com", sub, ref };
  const claim = (key: string) => claims[key.split(":")[1]];
  return (
    Object.entries(Condition.StringEquals).every(([key, value]) => claim(key) === value) &&
    Object.entries<string[]>(Condition.StringLike).every(([key, all]) => all.some((one) => isLike(claim(key), one)))
  );
}

describe("terraform.ci", () => {
  it.skipIf(lacks("tofu"))("lets only the main branch, in its environment, assume the role that writes", async () => {
    const [planTrust, planPolicy, applyTrust] = await readDocuments(rendered(configOf())["terraform/prod/ci.tf"]);
    const [main, pull] = ["refs/heads/main", "refs/pull/7/merge"];
    const tokens = [
      ["repo:acme/infra:pull_request", pull, "plan"],
      ["repo:acme@12/infra@34:pull_request", pull, "plan"],
      [`repo:acme/infra:ref:${main}`, main, "plan"],
      ["repo:acme/infra:environment:terraform-prod", main, "apply"],
      ["repo:acme@12/infra@34:environment:terraform-prod", main, "apply"],
      ["repo:acme/infra:environment:terraform-prod", pull, ""],
      ["repo:acme/infra:environment:terraform-prod", "refs/heads/topic", ""],
      ["repo:acme/infra:environment:terraform-dev", main, ""],
      ["repo:acme/infra:ref:refs/heads/topic", "refs/heads/topic", ""],
      ["repo:acme/infra-old:pull_request", pull, ""],
      ["repo:acme-labs@12/infra@34:environment:terraform-prod", main, ""],
    ];
    const roleOf = (sub, ref) =>
      (admits(planTrust, sub, ref) ? "plan" : "") + (admits(applyTrust, sub, ref) ? "apply" : "");
    expect(tokens.map(([sub, ref]) => [sub, ref, roleOf(sub, ref)])).toEqual(tokens);
    const actions = planPolicy.Statement.flatMap(({ Action }) => Action);
    expect(actions).toContain("eks:Describe*");
    expect(actions.filter((action) => !/:(Get|List|Describe)/.test(action))).toEqual([]);
  });

  it("gives clusters of one account nothing to collide over", () => {
    const files = rendered(configOf());
    const names = ["dev", "prod"].flatMap((key) => [
      ...new Set(files[`terraform/${key}/ci.tf`].match(/"\w+-ci-\w+"/g)),
    ]);
    expect(names).toEqual(['"dev-ci-plan"', '"dev-ci-apply"', '"prod-ci-plan"', '"prod-ci-apply"']);
    expect(Object.values(files).join()).not.toContain('resource "aws_iam_openid_connect_provider"');
  });

  it.each([
    [configOf({ terraform: { backend: null } }), "cannot read a local state"],
    [configOf({ admins: [] }), "has no admins"],
    [configOf({ admins: [ADMIN, ADMIN.replace("1111", "4444")] }), "are in the accounts"],
    [configOf({}, {}), "which repository to trust"],
  ])("refuses what it cannot derive: %#", (config, message) => {
    expect(faultsIn(config)[0].message).toContain(message);
  });
});
