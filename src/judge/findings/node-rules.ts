// The rules about nodes, and the Terraform that makes them.
import { error, warning, type RuleFacts } from "./rule-facts";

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
  "node-version": error("A node group whose Kubernetes version is too far from the control plane's"),
  "node-zone": error("A node group or pool in a zone where it has no subnet"),
  "cluster-network": error("Zones, subnets or address ranges that AWS refuses, or from which nodes cannot join"),
  "cluster-endpoint": error("An API endpoint that nodes or people cannot reach, or whose ranges EKS refuses"),
  "cluster-access": error("An access entry or association that EKS refuses, or a cluster that nobody may use"),
  "aws-name": error("A name of a cluster, node group or IAM role that is too long, taken or malformed"),
  "aws-tag": error("A tag that is reserved, or too many tags"),
  "aws-arn": error("An ARN of the wrong partition, region or kind"),
  "addon-missing": warning("A cluster without the CNI, kube-proxy, CoreDNS, or the Pod Identity agent that it needs"),
  "addon-version": error("A kube-proxy for another Kubernetes version"),
} satisfies Record<string, RuleFacts>;
