// Lays the cluster's role requests out for iam.tf.
import type { RoleRequest } from "../../model/cluster/terraform-model";
import { hclValue } from "./text/hcl-text";
import type { IamView, RoleView } from "./views/terraform";

/** Returns an HCL expression. */
export const referToRole = ({ roleArn, label }: RoleRequest): string =>
  roleArn ? hclValue(roleArn).join("") : `aws_iam_role.${label}.arn`;

function viewRole(request: RoleRequest): RoleView[] {
  const { label, roleName, namespace, serviceAccount, boundBy, policies, statements } = request;
  const created = !request.roleArn;
  const associated = boundBy === "association";
  if (boundBy === "karpenter-module" || serviceAccount === undefined || !(created || associated)) return [];
  const onlyPolicy = boundBy === "addon" && policies.length === 1 ? policies[0] : undefined;
  const inlineOnly = policies.length === 0 && statements.length > 0;
  return [
    {
      label,
      roleName,
      namespace,
      serviceAccount,
      created,
      associated,
      arn: referToRole(request),
      irsa: request.kind === "irsa",
      onlyPolicy,
      policies: onlyPolicy || inlineOnly ? undefined : policies,
      inlinePolicy: statements.length > 0 ? { Version: "2012-10-17", Statement: statements } : undefined,
    },
  ];
}

/** Returns undefined when the file would be empty. */
export function viewIam(requests: RoleRequest[]): IamView | undefined {
  const roles = requests.flatMap(viewRole);
  if (roles.length === 0) return undefined;
  return { roles, trustsPodIdentity: roles.some(({ created, irsa }) => created && !irsa) };
}
