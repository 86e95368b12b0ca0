// The workflow that plans and applies a cluster's Terraform, and the roles that trust it.
import { posix } from "node:path";
import type { DataMap } from "../../base/data";
import type { Cluster } from "../../model/cluster/model";
import type { TerraformCi } from "../../model/cluster/terraform-model";
import { partitionOf, stsAudienceOf } from "../../model/facts/regions";
import { terraformFolderOf } from "../../model/layout/paths";
import { fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import type { GitOrigin } from "./flux-files";
import type { CiRoleView } from "./views/terraform";
import { locateWorkflow, WORKFLOW_TERRAFORM, type WorkflowPlace } from "./workflow-files";

const ISSUER = "token.actions.githubusercontent.com";

/** An upgrade of a large cluster's groups takes hours, and credentials that end during it would lose the state. */
const SESSION_SECONDS = { plan: 3600, apply: 6 * 3600 };

const escapeFilter = (text: string): string => text.replace(/[*?+[\]!]/g, "\\$&");

function viewRoles({ account, plan, apply }: TerraformCi, region: string, origin: GitOrigin): CiRoleView[] {
  const { owner, repository, branch } = origin;
  // GitHub adds the numeric ids to the subjects of repositories that were created after 15 July 2026.
  const spellings = [`${owner}/${repository}`, `${owner}@*/${repository}@*`];
  const trust = (contexts: string[], claims: DataMap = {}): DataMap => ({
    Version: "2012-10-17",
    Statement: [
      {
        Effect: "Allow",
        Action: "sts:AssumeRoleWithWebIdentity",
        Principal: { Federated: `arn:${partitionOf(region)}:iam::${account}:oidc-provider/${ISSUER}` },
        Condition: {
          StringEquals: { [`${ISSUER}:aud`]: stsAudienceOf(region), ...claims },
          StringLike: { [`${ISSUER}:sub`]: spellings.flatMap((name) => contexts.map((one) => `repo:${name}:${one}`)) },
        },
      },
    ],
  });
  const ref = `refs/heads/${branch}`;
  const roles = [
    {
      ...plan,
      job: "plan" as const,
      purpose: "Pull requests and the main branch can assume this role, which only reads.",
      trust: trust(["pull_request", `ref:${ref}`]),
    },
    apply && {
      ...apply,
      job: "apply" as const,
      purpose: "A pull request's job can name the environment too, so the ref must also be the main branch.",
      trust: trust([`environment:${apply.environment}`], { [`${ISSUER}:ref`]: ref }),
    },
  ];
  return roles
    .filter((role) => role !== undefined)
    .map(({ job, statements, ...role }) => ({
      ...role,
      id: job,
      label: `ci_${job}`,
      sessionSeconds: SESSION_SECONDS[job],
      policy: { Version: "2012-10-17", Statement: statements },
    }));
}

export function renderTerraformCi(
  { key, region, terraform }: Cluster,
  origin: GitOrigin,
  place: WorkflowPlace | undefined,
): GeneratedFile[] {
  if (!terraform?.ci) return [];
  const roles = viewRoles(terraform.ci, region, origin);
  const rolesFile = fileFrom(`${terraformFolderOf(key)}/ci.tf`, "terraform/ci.tf", { key, roles });
  if (!place) return [rolesFile];
  const path = locateWorkflow(`terraform-${key}`, place.up, place.suffix);
  const root = posix.join(place.folder, terraformFolderOf(key));
  return [
    rolesFile,
    fileFrom(path, "repository/.github/workflows/gitops-terraform.yaml", {
      key,
      region,
      root,
      name: posix.basename(path, ".yaml"),
      branchPattern: escapeFilter(origin.branch),
      pathPattern: `${escapeFilter(root)}/**`,
      audience: stsAudienceOf(region),
      terraformVersion: WORKFLOW_TERRAFORM,
      apply: terraform.ci.apply,
      jobs: roles,
    }),
  ];
}
