// The rules about nodes, and the Terraform that makes them.
import { error, warning, type RuleFacts } from "./rule-facts";

export const NODE_RULES = {
  "node-hardware": error(
    "A Mac, a mix of architectures, accelerators or network card counts, over 20 types in a group, or a fractional GPU in a pool",
  ),
  "node-efa": error(
    "EFA on a type or card that lacks it, across zones, without its security rules, or in the wrong placement group",
  ),
  "node-label": error("A node label that is reserved, that EKS does not take, or that claims an absent device"),
  "node-taint": error("A taint that is there twice, or whose key is too long for EKS"),
  "node-size": error("A node group whose minimum, desired and maximum sizes are out of order"),
  "node-capacity": error("A reservation that does not fit the capacity type, instance types or zones"),
  "node-volume": error(
    "A node volume that is too small or on the wrong device, or whose size, IOPS or throughput EBS refuses",
  ),
  "node-ami": error(
    "An image that does not fit the Kubernetes version, the processor, the accelerator or the user data",
  ),
  "pool-requirement": error("A NodePool requirement that Karpenter refuses"),
  "node-version": error("A node group whose Kubernetes version is too far from the control plane's"),
  "node-zone": error("A node group or pool in a zone where it has no subnet"),
  "cluster-network": error(
    "Zones, subnets, ranges or security rules that AWS refuses, or that cut nodes or webhooks off",
  ),
  "cluster-endpoint": error("An API endpoint that nodes or people cannot reach, or whose ranges EKS refuses"),
  "cluster-access": error("An access entry or association that EKS refuses, or a cluster that nobody may use"),
  "aws-name": error("A name of a cluster, node group or IAM role that is too long, taken or malformed"),
  "aws-tag": error("A tag that is reserved, or too many tags"),
  "aws-arn": error("An ARN of the wrong partition, region or kind"),
  "addon-missing": warning("A cluster without the CNI, kube-proxy, CoreDNS, or the Pod Identity agent that it needs"),
  "addon-order": error("An add-on that is installed after the nodes that need it, or before those that it needs"),
  "terraform-input": error("An input that the EKS module drops, ignores or refuses, or whose value AWS refuses"),
  "terraform-mismatch": error("A cluster name or region in a controller's values that differs from the Terraform"),
  "aws-credentials": error("A controller or add-on without AWS credentials, or with a role that it cannot assume"),
  "association-unbound": error("A Pod Identity association that misses its service account by namespace or name"),
  "addon-version": error("A kube-proxy for another Kubernetes version"),
} satisfies Record<string, RuleFacts>;
