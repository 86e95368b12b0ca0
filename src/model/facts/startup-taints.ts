// Taints that a node starts with, and that an agent removes once it runs there.

/** Each key, with a pattern for the name of the DaemonSet, chart or EKS add-on whose agent it waits for. */
export const TAINT_REMOVERS = new Map([
  ["ebs.csi.aws.com/agent-not-ready", { agent: "the EBS driver", names: /ebs-csi/ }],
  ["efs.csi.aws.com/agent-not-ready", { agent: "the EFS driver", names: /efs-csi/ }],
  ["fsx.csi.aws.com/agent-not-ready", { agent: "the FSx driver", names: /fsx-csi/ }],
  ["s3.csi.aws.com/agent-not-ready", { agent: "Mountpoint's driver", names: /s3-csi/ }],
  ["node.cilium.io/agent-not-ready", { agent: "Cilium", names: /(^|\/)cilium$/ }],
  ["cni.istio.io/not-ready", { agent: "Istio's CNI", names: /istio-cni|^cni$/ }],
]);

export const isStartupTaint = (key: string): boolean =>
  /^((startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io|readiness\.k8s\.io)\//.test(key) ||
  key.endsWith("/agent-not-ready") ||
  TAINT_REMOVERS.has(key);
