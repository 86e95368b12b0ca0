// The IAM roles that apps ask for.
import type { ConfigLocation } from "../cluster/config-location";
import type { Infrastructure } from "../cluster/model";
import { nameManagedPolicy } from "../cluster/roles";
import type { RoleRequest } from "../cluster/terraform-model";
import { fillFacts, ROLE_FACTS } from "./facts";
import type { WantedApp } from "./wanted";

export function requestAppRoles(apps: WantedApp[], cluster: Pick<Infrastructure, "name" | "region">): RoleRequest[] {
  return apps.flatMap(({ name, catalog, namespace, serviceAccount }): RoleRequest[] => {
    const iam = catalog?.iam;
    if (!iam) return [];
    const inModule = iam === "karpenter-module";
    const { policies, statements } = inModule ? { policies: [], statements: [] } : iam;
    return [
      {
        requester: name,
        entry: undefined,
        label: `app_${name}`,
        kind: "pod-identity",
        boundBy: inModule ? "karpenter-module" : "association",
        namespace,
        serviceAccount,
        roleName: `${cluster.name}-${name}`,
        roleArn: undefined,
        policies: policies.map((policy) => nameManagedPolicy(policy, cluster.region)),
        statements: statements.map(({ actions, resources, conditions }) =>
          fillFacts(
            { Effect: "Allow", Action: actions, Resource: resources, ...(conditions && { Condition: conditions }) },
            ROLE_FACTS,
            cluster,
          ),
        ),
      },
    ];
  });
}

/** With `terraform: false`, nothing of ours creates a role. Karpenter has config keys that name its own. */
export function warnOfMissingRoles(scope: ConfigLocation, requests: RoleRequest[]): void {
  for (const { requester, boundBy, namespace, serviceAccount } of requests) {
    if (boundBy === "karpenter-module") continue;
    const message = `${requester} needs an IAM role, and none is created because terraform is false`;
    scope.warn(["apps", requester], message, `Give one to the service account ${namespace}/${serviceAccount}.`);
  }
}
