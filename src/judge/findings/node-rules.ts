// The rules about nodes, and the Terraform that makes them.
import { error, type RuleFacts } from "./rule-facts";

export const NODE_RULES = {
  "node-hardware": error(
    "A Mac, a mix of architectures, accelerators or network card counts, over 20 types in a group, or a fractional GPU in a pool",
  ),
  "node-efa": error("EFA on an instance type that lacks it, across zones, or on one card of many"),
  "node-label": error("A node label that is reserved, or that EKS does not take"),
  "node-taint": error("A taint that is there twice, or whose key is too long for EKS"),
  "node-size": error("A node group whose minimum, desired and maximum sizes are out of order"),
  "node-capacity": error("A reservation that does not fit the capacity type, instance types or zones"),
  "node-volume": error("A node volume that is smaller than the image, or whose size, IOPS or throughput EBS refuses"),
  "node-ami": error("An AMI release that is malformed, or does not fit the Kubernetes version or the instance type"),
  "pool-requirement": error("A NodePool requirement that Karpenter refuses"),
} satisfies Record<string, RuleFacts>;
