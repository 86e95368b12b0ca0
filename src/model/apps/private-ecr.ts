// Flux's role for the charts that it pulls from private ECR.
import { unique } from "../../base/data";
import type { ConfigLocation } from "../cluster/config-location";
import type { RoleRequest } from "../cluster/terraform-model";
import { enabled } from "../config/layers";
import type { ClusterSettings } from "../config/schema";
import { partitionOf } from "../facts/regions";
import type { WantedApp } from "./wanted";

const PRIVATE_ECR =
  /^oci:\/\/(\d{12})\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.(?:com|com\.cn|eu)|on\.aws)(?:\/(.*))?$/;

const [NAMESPACE, ACCOUNT] = ["flux-system", "source-controller"];

const PULLING = [
  "ecr:BatchCheckLayerAvailability",
  "ecr:BatchGetImage",
  "ecr:GetDownloadUrlForLayer",
  "ecr:ListImages",
];

export const FLUX_ROLE_LABEL = "flux_source";

export const isPrivateEcr = (repository: string): boolean => PRIVATE_ECR.test(repository);

/** Lists the charts that no Secret opens. Apps of one repository share its Secret. */
function listEcrCharts(apps: WantedApp[]): { app: string; arn: string }[] {
  const charts = apps.flatMap(({ name, origin }) => (origin.kind === "chart" ? { ...origin, app: name } : []));
  return charts.flatMap(({ app, repository, chart }) => {
    const [, account, region = "", folder] = PRIVATE_ECR.exec(repository) ?? [];
    if (!account || charts.some((other) => other.repository === repository && other.secretRef)) return [];
    const name = folder ? `${folder}/${chart}` : chart;
    return { app, arn: `arn:${partitionOf(region)}:ecr:${region}:${account}:repository/${name}` };
  });
}

export function requestFluxRole(
  scope: ConfigLocation,
  apps: WantedApp[],
  { name, settings }: { name: string; settings: ClusterSettings },
): RoleRequest[] {
  const charts = listEcrCharts(apps);
  const hasOwnRole = enabled(settings.podIdentityAssociations).some(
    ([key, { namespace, serviceAccount = key }]) => namespace === NAMESPACE && serviceAccount === ACCOUNT,
  );
  if (!charts[0] || hasOwnRole) return [];
  if (settings.terraform === false || !settings.addons?.["eks-pod-identity-agent"]) {
    const why = settings.terraform === false ? "terraform is false" : "eks-pod-identity-agent is off";
    const message = `Flux needs an IAM role to pull from private ECR, and none is created because ${why}`;
    const fix = `Give one to the service account ${NAMESPACE}/${ACCOUNT}, or set secretRef.`;
    scope.warn(["apps", charts[0].app, "repository"], message, fix);
    return [];
  }
  return [
    {
      requester: ACCOUNT,
      entry: undefined,
      label: FLUX_ROLE_LABEL,
      kind: "pod-identity",
      boundBy: "association",
      namespace: NAMESPACE,
      serviceAccount: ACCOUNT,
      roleName: `${name}-flux-source`,
      roleArn: undefined,
      policies: [],
      statements: [
        { Effect: "Allow", Action: ["ecr:GetAuthorizationToken"], Resource: ["*"] },
        { Effect: "Allow", Action: PULLING, Resource: unique(charts.map(({ arn }) => arn)).sort() },
      ],
    },
  ];
}
