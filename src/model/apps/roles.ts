// The IAM roles that apps ask for.
import { unique, type KeyPath } from "../../base/data";
import type { ConfigLocation } from "../cluster/config-location";
import type { Infrastructure } from "../cluster/model";
import { nameManagedPolicy, spellStatement } from "../cluster/roles";
import type { RoleRequest } from "../cluster/terraform-model";
import { partitionOf } from "../facts/regions";
import { fillFacts, ROLE_FACTS } from "./facts";
import type { WantedApp } from "./wanted";

/** IAM counts the characters of a role's inline policies without white space. */
const LONGEST_INLINE_POLICY = 10_240;

type ClusterPlace = Pick<Infrastructure, "name" | "region">;

function checkOwnPermissions(scope: ConfigLocation, { name, settings, catalog }: WantedApp, region: string): void {
  if (!settings.iam) return;
  const { serviceAccount, policies = [], statements = [] } = settings.iam;
  if (catalog?.iam === "karpenter-module") {
    return scope.error([], "Karpenter's role comes from its Terraform module", "Add permissions in karpenter.tf.");
  }
  if (!catalog?.iam && policies.length + statements.length === 0) {
    scope.error([], `the role of ${scope.subject} has no permission`, "Add policies or statements.");
  }
  if (catalog && !catalog.serviceAccount && !serviceAccount) {
    scope.error([], `iam needs "serviceAccount" for ${name}`, "Name the account that its pods use.");
  }
  for (const [index, statement] of statements.entries()) {
    const empty = (["actions", "resources"] as const).find((key) => statement[key].length === 0);
    if (empty) scope.error(["statements", index, empty], `IAM refuses a statement without ${empty}`, "Add one.");
  }
  const arns = [
    ...policies.map((arn, index): [string, KeyPath] => [arn, ["policies", index]]),
    ...statements.flatMap(({ resources }, index) =>
      resources.map((arn): [string, KeyPath] => [arn, ["statements", index, "resources"]]),
    ),
  ];
  const partition = partitionOf(region);
  for (const [arn, path] of arns) {
    const written = /^arn:([a-z-]+):/.exec(arn)?.[1] ?? partition;
    if (written === partition) continue;
    scope.error(
      path,
      `this ARN is in the partition ${written}, but ${region} is not`,
      `Start it with arn:${partition}:.`,
    );
  }
}

function requestAppRole(scope: ConfigLocation, app: WantedApp, cluster: ClusterPlace): RoleRequest[] {
  const { name, catalog, namespace, serviceAccount, settings } = app;
  if (!catalog?.iam && !settings.iam) return [];
  checkOwnPermissions(scope, app, cluster.region);
  const declared = typeof catalog?.iam === "object" ? catalog.iam : undefined;
  const policies = [...(declared?.policies ?? []), ...(settings.iam?.policies ?? [])];
  const statements = [
    ...(declared?.statements ?? []).map((statement) => fillFacts(spellStatement(statement), ROLE_FACTS, cluster)),
    ...(settings.iam?.statements ?? []).map(spellStatement),
  ];
  const { length } = JSON.stringify({ Version: "2012-10-17", Statement: statements }).replaceAll(" ", "");
  if (length > LONGEST_INLINE_POLICY) {
    const message = `the role's statements take ${length} characters, and IAM allows ${LONGEST_INLINE_POLICY}`;
    scope.error(["statements"], message, "Move some into a managed policy, and list it under policies.");
  }
  return [
    {
      requester: name,
      entry: catalog ? undefined : ["apps", name],
      label: `app_${name}`,
      kind: "pod-identity",
      boundBy: catalog?.iam === "karpenter-module" ? "karpenter-module" : "association",
      namespace,
      serviceAccount,
      roleName: `${cluster.name}-${name}`,
      roleArn: undefined,
      policies: unique(policies.map((one) => (one.startsWith("arn:") ? one : nameManagedPolicy(one, cluster.region)))),
      statements,
    },
  ];
}

export function requestAppRoles(scope: ConfigLocation, apps: WantedApp[], cluster: ClusterPlace): RoleRequest[] {
  return apps.flatMap((app) =>
    requestAppRole(scope.within(["apps", app.name, "iam"], `app "${app.name}"`), app, cluster),
  );
}

/** With `terraform: false`, nothing of ours creates a role. Karpenter has config keys that name its own. */
export function warnOfMissingRoles(scope: ConfigLocation, requests: RoleRequest[]): void {
  for (const { requester, boundBy, namespace, serviceAccount } of requests) {
    if (boundBy === "karpenter-module") continue;
    const message = `${requester} needs an IAM role, and none is created because terraform is false`;
    scope.warn(["apps", requester], message, `Give one to the service account ${namespace}/${serviceAccount}.`);
  }
}
