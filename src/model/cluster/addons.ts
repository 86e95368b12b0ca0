import { enabled } from "../config/layers";
import type { AddonSettings, ClusterSettings } from "../config/schema";
import { mergeMaps, type DataMap } from "../../base/data";
import type { Controllers } from "./model";
import type { NodeCluster } from "./nodes";
import type { ConfigLocation } from "./config-location";
import { POD_IDENTITY_AGENT } from "../facts/addons";
import type { Addon, RoleRequest } from "./terraform-model";
import { nameManagedPolicy, spellStatement } from "./roles";
import { findDriverRole, type DriverRole } from "./storage-roles";

const MONITORING_AGENT = "eks-node-monitoring-agent";

interface KnownAddon {
  /** Nodes cannot become ready without it. */
  beforeCompute?: true;
  /** Where its configuration takes its controller's tolerations. Absent for one that only has a DaemonSet. */
  tolerations?: "top" | "controller";
  role?: { kind: RoleRequest["kind"]; suffix: string; serviceAccount: string; policy: string };
}

const KNOWN = new Map<string, KnownAddon>(
  Object.entries({
    "vpc-cni": {
      beforeCompute: true,
      // Pod Identity for it has failed on new clusters.
      role: { kind: "irsa", suffix: "vpc-cni", serviceAccount: "aws-node", policy: "AmazonEKS_CNI_Policy" },
    },
    "kube-proxy": { beforeCompute: true },
    coredns: { tolerations: "top" },
    [POD_IDENTITY_AGENT]: { beforeCompute: true },
    "aws-ebs-csi-driver": {
      tolerations: "controller",
      role: {
        kind: "pod-identity",
        suffix: "ebs-csi",
        serviceAccount: "ebs-csi-controller-sa",
        policy: "service-role/AmazonEBSCSIDriverPolicy",
      },
    },
    "aws-efs-csi-driver": {
      tolerations: "controller",
      role: {
        kind: "pod-identity",
        suffix: "efs-csi",
        serviceAccount: "efs-csi-controller-sa",
        policy: "service-role/AmazonEFSCSIDriverPolicy",
      },
    },
    "aws-fsx-csi-driver": { tolerations: "controller" },
    "metrics-server": { tolerations: "top" },
    "snapshot-controller": { tolerations: "top" },
    [MONITORING_AGENT]: {},
    "aws-guardduty-agent": {},
  } satisfies Record<string, KnownAddon>),
);

function requestAddonRole(
  scope: ConfigLocation,
  name: string,
  { identity, roleArn }: AddonSettings,
  cluster: NodeCluster,
  forStorage: DriverRole | undefined,
): RoleRequest | undefined {
  const known = KNOWN.get(name)?.role;
  // A role of the user's own stays bound through IRSA when storage is added.
  const role = known ?? (roleArn && !identity ? undefined : forStorage);
  if (identity === "node-role") {
    if (name !== "vpc-cni") {
      const message = `the pods of ${name} cannot use the node's role, because they cannot reach instance metadata`;
      scope.error(["identity"], message, "Use irsa or pod-identity.");
    } else if (roleArn)
      scope.error(["roleArn"], "roleArn has no effect with identity: node-role", "Remove one of them.");
    return undefined;
  }
  if (!role && (identity === "pod-identity" || (identity && !roleArn))) {
    const fix = "Give roleArn for IRSA, or name its service account under podIdentityAssociations.";
    scope.error(["identity"], `we know no service account or policy of ${name}`, fix);
  }
  if (!role && !roleArn) return undefined;
  return {
    requester: name,
    entry: undefined,
    label: name.replaceAll("-", "_"),
    kind: role ? (identity ?? role.kind) : "irsa",
    boundBy: "addon",
    namespace: "kube-system",
    serviceAccount: role?.serviceAccount,
    roleName: `${cluster.name}-${role?.suffix ?? name}`,
    roleArn,
    policies: known ? [nameManagedPolicy(known.policy, cluster.region)] : [],
    statements: forStorage?.statements.map(spellStatement) ?? [],
  };
}

function configureAddon(scope: ConfigLocation, name: string, own: DataMap, controllers: Controllers): DataMap {
  const known = KNOWN.get(name);
  const tolerations = controllers.tolerations.map((toleration) => ({ ...toleration }));
  if (tolerations.length === 0) return own;
  if (!known && !JSON.stringify(own).includes("olerations")) {
    scope.warn(
      [],
      `if ${name} has a Deployment, it must tolerate the taints of node group "${controllers.nodeGroups.join()}"`,
      "Terraform waits for it before Karpenter runs. Put its tolerations under configuration.",
    );
  }
  if (!known?.tolerations) return own;
  return mergeMaps(known.tolerations === "top" ? { tolerations } : { controller: { tolerations } }, own);
}

/** Without the agent, repair sees only a node that is not ready, and no fault of a GPU, a disk or the network. */
function listWantedAddons({ addons, apps, nodeGroups }: ClusterSettings): [string, AddonSettings][] {
  const needsAgent = enabled(nodeGroups).some(([, { repair }]) => repair) && !apps?.[MONITORING_AGENT];
  return enabled<AddonSettings>(needsAgent ? { [MONITORING_AGENT]: {}, ...addons } : addons);
}

export function resolveAddons(
  parent: ConfigLocation,
  written: ClusterSettings,
  cluster: NodeCluster,
  controllers: Controllers,
): Addon[] {
  return listWantedAddons(written).map(([name, settings]): Addon => {
    const scope = parent.within(["addons", name], `add-on "${name}"`);
    const { version = "default" } = settings;
    return {
      name,
      version,
      beforeCompute: KNOWN.get(name)?.beforeCompute ?? false,
      configuration: configureAddon(scope, name, (settings.configuration ?? {}) as DataMap, controllers),
      identity: requestAddonRole(scope, name, settings, cluster, findDriverRole(name, written)),
    };
  });
}
