# Karpenter's manifests under kubernetes/example/ use these names. `gitops-init check` tells when they differ.
module "karpenter" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.19.0"

  cluster_name = module.eks.cluster_name
  queue_name   = "example-karpenter"

  namespace                       = "kube-system"
  service_account                 = "karpenter"
  create_pod_identity_association = true

  iam_role_name            = "example-karpenter"
  iam_role_use_name_prefix = false

  # As a managed policy it would pass IAM's size limit.
  enable_inline_policy = true

  node_iam_role_name              = "example-karpenter-node"
  node_iam_role_use_name_prefix   = false
  node_iam_role_attach_cni_policy = false

  tags = local.tags
}
