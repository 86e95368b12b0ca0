// The EKS add-ons that a cluster does not work without.
export const VPC_CNI = "vpc-cni";

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

interface DefaultAddon {
  /** What fails when it is off. */
  lost: string;
  /** The charts that may do its work. */
  replacedBy: RegExp;
}

export const DEFAULT_ADDONS: ReadonlyMap<string, DefaultAddon> = new Map(
  Object.entries({
    [VPC_CNI]: {
      lost: "nodes stay NotReady until another CNI runs, so the first apply fails without one",
      replacedBy: /cni|cilium|calico|tigera|flannel|antrea/,
    },
    "kube-proxy": {
      lost: "Services do not work until something replaces it",
      replacedBy: /kube-proxy|cilium|calico|tigera|antrea/,
    },
    coredns: { lost: "pods, Flux among them, cannot resolve names until something replaces it", replacedBy: /coredns/ },
    [POD_IDENTITY_AGENT]: { lost: "pods cannot use Pod Identity", replacedBy: /pod-identity/ },
  }),
);

/** The service account of each add-on that calls AWS. All are in kube-system. */
export const ADDON_ACCOUNTS: ReadonlyMap<string, string> = new Map([
  [VPC_CNI, "aws-node"],
  ["aws-ebs-csi-driver", "ebs-csi-controller-sa"],
  ["aws-efs-csi-driver", "efs-csi-controller-sa"],
  ["aws-fsx-csi-driver", "fsx-csi-controller-sa"],
]);

/** These have a Deployment, so EKS reports them as degraded until a node runs it. */
export const NEEDS_NODES = /^(coredns|metrics-server|snapshot-controller|aws-(ebs|efs|fsx)-csi-driver)$/;
