output "cluster_name" {
  description = "The cluster's name"
  value       = module.eks.cluster_name
}

output "cluster_endpoint" {
  description = "The Kubernetes API's address"
  value       = module.eks.cluster_endpoint
}

output "configure_kubectl" {
  description = "The command that adds this cluster to your kubeconfig"
  value       = "aws eks update-kubeconfig --region us-east-2 --name ${module.eks.cluster_name}"
}

output "oidc_provider_arn" {
  description = "For the trust policies of IRSA roles"
  value       = module.eks.oidc_provider_arn
}

output "node_security_group_id" {
  description = "The security group that nodes share"
  value       = module.eks.node_security_group_id
}

output "node_group_names" {
  description = "Each node group's name in EKS, which has a suffix"
  value       = { for name, group in module.eks.eks_managed_node_groups : name => split(":", group.node_group_id)[1] }
}

output "addon_versions" {
  description = "The version of each add-on that is on"
  value       = { for name, addon in module.eks.cluster_addons : name => addon.addon_version }
}

output "vpc_id" {
  description = "The cluster's VPC"
  value       = local.vpc_id
}

output "private_subnets" {
  description = "Subnet ids by zone"
  value       = local.private_subnets
}

output "public_subnets" {
  description = "Subnet ids by zone"
  value       = local.public_subnets
}

output "karpenter_node_role_name" {
  description = "The IAM role of Karpenter's nodes"
  value       = module.karpenter.node_iam_role_name
}

output "karpenter_queue_name" {
  description = "Karpenter's interruption queue"
  value       = module.karpenter.queue_name
}
