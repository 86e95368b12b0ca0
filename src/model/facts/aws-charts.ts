// The charts whose controller does nothing without AWS.
import type { KeyPath } from "../../base/data";

export interface AwsChart {
  /** Where its values describe the controller's service account. */
  account: KeyPath;
  /** That account's default name. Undefined for the release's full name. */
  accountName?: string;
  /** The values that choose a cloud, which is AWS unless one of them is set. */
  provider?: KeyPath[];
  clusterName?: KeyPath;
  region?: KeyPath;
  /** It asks instance metadata for its VPC, unless its values name one. */
  needsVpc?: boolean;
}

export const LOAD_BALANCER_CONTROLLER = "aws-load-balancer-controller";

export const AWS_CHARTS: ReadonlyMap<string, AwsChart> = new Map(
  Object.entries({
    [LOAD_BALANCER_CONTROLLER]: {
      account: ["serviceAccount"],
      clusterName: ["clusterName"],
      region: ["region"],
      needsVpc: true,
    },
    "cluster-autoscaler": {
      account: ["rbac", "serviceAccount"],
      provider: [["cloudProvider"]],
      clusterName: ["autoDiscovery", "clusterName"],
      region: ["awsRegion"],
    },
    "external-dns": { account: ["serviceAccount"], provider: [["provider", "name"], ["provider"]] },
    "aws-ebs-csi-driver": { account: ["controller", "serviceAccount"], accountName: "ebs-csi-controller-sa" },
  } satisfies Record<string, AwsChart>),
);
