// The roles with which GitHub Actions plans and applies a cluster's Terraform.
import { unique, type DataMap } from "../../base/data";
import type { ClusterSettings } from "../config/schema";
import { partitionOf } from "../facts/regions";
import type { ConfigLocation } from "./config-location";
import type { CiRole, Terraform, TerraformCi } from "./terraform-model";

const CI = ["terraform", "ci"];

/** What a plan reads, by service. AWS's ReadOnlyAccess would also open every bucket and parameter of the account. */
const REGIONAL_READS = {
  ec2: ["Describe*"],
  eks: ["Describe*", "List*"],
  events: ["DescribeRule", "ListTagsForResource", "ListTargetsByRule"],
  fsx: ["Describe*", "ListTagsForResource"],
  kms: ["DescribeKey", "GetKeyPolicy", "GetKeyRotationStatus", "ListAliases", "ListResourceTags"],
  logs: ["DescribeLogGroups", "ListTagsForResource"],
  sqs: ["GetQueueAttributes", "ListQueueTags"],
};

const IAM_READS = [
  "iam:GetOpenIDConnectProvider",
  "iam:GetPolicy",
  "iam:GetPolicyVersion",
  "iam:GetRole",
  "iam:GetRolePolicy",
  "iam:ListAttachedRolePolicies",
  "iam:ListRolePolicies",
];

interface CiCluster {
  key: string;
  name: string;
  region: string;
  settings: ClusterSettings;
}

type CiTerraform = Pick<Terraform, "admins" | "backend" | "roles">;

function allow(actions: string[], resources: string[], region?: string): DataMap {
  const condition = region && { Condition: { StringEquals: { "aws:RequestedRegion": region } } };
  return { Effect: "Allow", Action: actions, Resource: resources, ...condition };
}

function listStatements(
  { name, region }: CiCluster,
  { backend, roles }: CiTerraform,
  account: string,
): Record<"plan" | "apply", DataMap[]> {
  const arn = `arn:${partitionOf(region)}`;
  const bucket = `${arn}:s3:::${backend?.bucket}`;
  const state = `${bucket}/${backend?.key}`;
  const both = [
    allow(["s3:ListBucket"], [bucket]),
    allow(IAM_READS, ["*"]),
    allow(["ssm:GetParameter"], [`${arn}:ssm:${region}::parameter/aws/service/*`]),
  ];
  const services = Object.entries(REGIONAL_READS);
  const reads = services.flatMap(([service, actions]) => actions.map((action) => `${service}:${action}`));
  const writes = services.map(([service]) => `${service}:*`);
  const iam = `${arn}:iam::${account}`;
  const usersRoles = unique(roles.flatMap(({ roleArn }) => roleArn ?? [])).sort();
  return {
    plan: [allow(["s3:GetObject"], [state]), ...both, allow(reads, ["*"], region)],
    apply: [
      allow(["s3:GetObject", "s3:PutObject"], [state]),
      allow(["s3:DeleteObject", "s3:GetObject", "s3:PutObject"], [`${state}.tflock`]),
      ...both,
      allow(writes, ["*"], region),
      allow(["iam:*"], [`${iam}:role/${name}-*`, `${iam}:policy/${name}-*`, `${iam}:oidc-provider/oidc*eks*`]),
      allow(
        ["iam:AttachRolePolicy", "iam:CreateServiceLinkedRole", "iam:PutRolePolicy"],
        [`${iam}:role/aws-service-role/*`],
      ),
      ...(usersRoles.length > 0 ? [allow(["iam:PassRole"], usersRoles)] : []),
    ],
  };
}

function chooseAccount(scope: ConfigLocation, admins: string[], stated: string | undefined): string {
  const accounts = unique(admins.map((arn) => arn.split(":")[4] ?? "")).sort();
  if (!stated && accounts.length > 1) {
    const message = `the admins of ${scope.subject} are in the accounts ${accounts.join(" and ")}, so its own is unknown`;
    scope.error(CI, message, "Set terraform.account.");
  }
  return stated ?? accounts[0] ?? "";
}

export function resolveCi(scope: ConfigLocation, cluster: CiCluster, terraform: CiTerraform): TerraformCi | undefined {
  const { key, name, region, settings } = cluster;
  const { ci: mode, account: stated } = typeof settings.terraform === "object" ? settings.terraform : {};
  if (!mode) return undefined;
  if (!terraform.backend) {
    scope.error(CI, "a workflow cannot read a local state", "Set terraform.backend.bucket.");
  }
  if (terraform.admins.length === 0) {
    const message = `${scope.subject} has no admins, so each plan would make the workflow's role its only admin`;
    scope.error(CI, message, "Set admins.");
  }
  const account = chooseAccount(scope, terraform.admins, stated);
  const statements = listStatements(cluster, terraform, account);
  const defineRole = (job: "plan" | "apply"): CiRole => ({
    name: `${name}-ci-${job}`,
    arn: `arn:${partitionOf(region)}:iam::${account}:role/${name}-ci-${job}`,
    statements: statements[job],
  });
  const apply = mode === "apply" ? { ...defineRole("apply"), environment: `terraform-${key}` } : undefined;
  return { account, plan: defineRole("plan"), apply };
}

/** The roles trust one repository, by name. */
export function checkCiRepository(scope: ConfigLocation, repository: string | undefined): void {
  if (repository) return;
  scope.error(CI, "the workflow's roles must know which repository to trust", "Set github.repository to OWNER/REPO.");
}
