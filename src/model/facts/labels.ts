// Node labels and taints that our files, the device plugins and `check` must spell alike.

/** On nodes that have an EFA interface attached, an NVIDIA GPU, or a Neuron device. The value is `true`. */
export const DEVICE_LABELS = {
  efa: "vpc.amazonaws.com/efa.present",
  nvidia: "nvidia.com/gpu.present",
  neuron: "aws.amazon.com/neuron.present",
} as const;

/** What our NodeFeatureRule sets on nodes that carry none of the labels above. */
export const NFD_LABELS = {
  efa: "feature.node.kubernetes.io/efa.present",
  nvidia: "feature.node.kubernetes.io/pci-10de.present",
} as const;

/** Keeps the NVIDIA chart off Bottlerocket nodes, whose image has that plugin built in. The value is `true`. */
export const BUILT_IN_NVIDIA_PLUGIN_LABEL = "gitops-init.dev/nvidia-plugin-built-in";

/** Extended resources. An accelerator's resource is also the key of its default taint. */
export const DEVICE_RESOURCES = {
  efa: "vpc.amazonaws.com/efa",
  nvidia: "nvidia.com/gpu",
  neuron: "aws.amazon.com/neuron",
} as const;

/** As NFD reports them: hexadecimal, in lower case. */
export const PCI = {
  efa: { vendor: "1d0f", devices: ["efa0", "efa1", "efa2", "efa3", "efa4"] },
  nvidia: { vendor: "10de", classes: ["0300", "0302"] },
} as const;

export const NODE_GROUP_LABEL = "eks.amazonaws.com/nodegroup";
/** On the groups that a queue names. The value is the name in the config, to which EKS adds a random ending. */
export const GROUP_NAME_LABEL = "gitops-init.dev/node-group";
export const NODE_POOL_LABEL = "karpenter.sh/nodepool";
export const CAPACITY_TYPE_LABEL = "karpenter.sh/capacity-type";
export const INSTANCE_TYPE_LABEL = "node.kubernetes.io/instance-type";
export const KARPENTER_PREFIX = "karpenter.k8s.aws/";
export const KARPENTER_TYPE_PREFIX = `${KARPENTER_PREFIX}instance-`;
export const HOSTNAME_LABEL = "kubernetes.io/hostname";
export const ZONE_LABEL = "topology.kubernetes.io/zone";
export const ARCHITECTURE_LABEL = "kubernetes.io/arch";
export const OS_LABEL = "kubernetes.io/os";
export const DISCOVERY_TAG = "karpenter.sh/discovery";
