module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name               = "example"
  kubernetes_version = "1.35"

  vpc_id                   = local.vpc_id
  subnet_ids               = values(local.private_subnets)
  control_plane_subnet_ids = module.vpc.intra_subnets

  endpoint_private_access      = true
  endpoint_public_access       = true
  endpoint_public_access_cidrs = ["203.0.113.0/24"]

  # The module admits only nodes to the private endpoint, which is also where its name leads from inside the VPC.
  security_group_additional_rules = {
    ingress_private_endpoint = {
      description = "Kubernetes API from the VPC and private networks"
      type        = "ingress"
      protocol    = "tcp"
      from_port   = 443
      to_port     = 443
      cidr_blocks = ["10.0.0.0/16"]
    }
  }

  enabled_log_types                      = ["api", "audit", "authenticator"]
  cloudwatch_log_group_retention_in_days = 90

  # Every role has a fixed name, because the module's name prefixes fail with long cluster and group names.
  iam_role_name            = "example-cluster"
  iam_role_use_name_prefix = false

  # The default is whoever applies, which rewrites the key's policy for each caller.
  kms_key_administrators = ["arn:aws:iam::111122223333:role/platform"]

  access_entries = {
    "arn:aws:iam::111122223333:role/platform" = {
      principal_arn = "arn:aws:iam::111122223333:role/platform"
      policy_associations = {
        AmazonEKSClusterAdminPolicy = {
          policy_arn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
          access_scope = {
            type = "cluster"
          }
        }
      }
    }
  }

  node_security_group_additional_rules = {
    # The module lets nodes reach each other only on DNS and high TCP ports.
    ingress_self_all = {
      description = "Node to node"
      type        = "ingress"
      protocol    = "-1"
      from_port   = 0
      to_port     = 0
      self        = true
    }
    # EFA is not IP traffic, so the open egress rule does not match it.
    egress_self_all = {
      description = "EFA between node groups and pools"
      type        = "egress"
      protocol    = "-1"
      from_port   = 0
      to_port     = 0
      self        = true
    }
    # Webhooks and API services listen on more ports than the few that the module opens.
    ingress_cluster_all = {
      description                   = "Control plane to nodes"
      type                          = "ingress"
      protocol                      = "-1"
      from_port                     = 0
      to_port                       = 0
      source_cluster_security_group = true
    }
  }

  # Not in `tags`: Karpenter would then attach every security group of the cluster.
  node_security_group_tags = {
    "karpenter.sh/discovery" = "example"
  }

  # With most_recent = false and no version, an add-on gets EKS's default for the cluster's version.
  addons = {
    coredns = {
      most_recent                 = false
      resolve_conflicts_on_create = "OVERWRITE"
      resolve_conflicts_on_update = "OVERWRITE"
      tags                        = local.tags

      configuration_values = jsonencode({
        tolerations = [
          {
            key      = "CriticalAddonsOnly"
            operator = "Equal"
            value    = "true"
            effect   = "NoSchedule"
          },
        ]
      })
    }

    eks-pod-identity-agent = {
      most_recent                 = false
      before_compute              = true
      resolve_conflicts_on_create = "OVERWRITE"
      resolve_conflicts_on_update = "OVERWRITE"
      tags                        = local.tags
    }

    kube-proxy = {
      most_recent                 = false
      before_compute              = true
      resolve_conflicts_on_create = "OVERWRITE"
      resolve_conflicts_on_update = "OVERWRITE"
      tags                        = local.tags
    }

    vpc-cni = {
      most_recent                 = false
      before_compute              = true
      resolve_conflicts_on_create = "OVERWRITE"
      resolve_conflicts_on_update = "OVERWRITE"
      tags                        = local.tags
      service_account_role_arn    = aws_iam_role.vpc_cni.arn
    }
  }

  # desired_size counts only at creation. Following the latest AMI would replace nodes on an unrelated apply.
  eks_managed_node_groups = {
    p4d = {
      instance_types = ["p4d.24xlarge"]
      capacity_type  = "ON_DEMAND"
      subnet_ids     = [local.private_subnets["us-east-2b"]]

      min_size     = 0
      desired_size = 0
      max_size     = 4

      ami_type                       = "AL2023_x86_64_NVIDIA"
      use_latest_ami_release_version = false

      iam_role_name              = "example-node-p4d"
      iam_role_use_name_prefix   = false
      iam_role_attach_cni_policy = false

      labels = {
        "nvidia.com/gpu.present"        = "true"
        "vpc.amazonaws.com/efa.present" = "true"
      }

      taints = {
        "nvidia.com/gpu:NoSchedule" = {
          key    = "nvidia.com/gpu"
          value  = "true"
          effect = "NO_SCHEDULE"
        }
      }

      launch_template_name = "example-p4d"

      block_device_mappings = {
        root = {
          device_name = "/dev/xvda"
          ebs = {
            volume_size = 200
            volume_type = "gp3"
            encrypted   = true
          }
        }
      }

      cloudinit_pre_nodeadm = [
        {
          content_type = "application/node.eks.aws"
          content = yamlencode({
            apiVersion = "node.eks.aws/v1alpha1"
            kind       = "NodeConfig"
            spec       = { instance = { localStorage = { strategy = "RAID0" } } }
          })
        },
      ]

      create_placement_group = true

      # Written out, because enable_efa_support forces a new placement group and misreads some instance types.
      network_interfaces = [
        { network_card_index = 0, device_index = 0, interface_type = "efa", delete_on_termination = true },
        { network_card_index = 1, device_index = 1, interface_type = "efa-only", delete_on_termination = true },
        { network_card_index = 2, device_index = 1, interface_type = "efa-only", delete_on_termination = true },
        { network_card_index = 3, device_index = 1, interface_type = "efa-only", delete_on_termination = true },
      ]

      # EFA needs all-protocol rules in both directions that name the group itself. Open egress is not enough.
      security_group_ingress_rules = {
        efa = { description = "EFA", ip_protocol = "-1", self = true }
      }
      security_group_egress_rules = {
        efa = { description = "EFA", ip_protocol = "-1", self = true }
      }
    }

    system = {
      instance_types = ["m6i.large"]
      capacity_type  = "ON_DEMAND"
      subnet_ids     = values(local.private_subnets)

      min_size     = 2
      desired_size = 2
      max_size     = 4

      ami_type                       = "AL2023_x86_64_STANDARD"
      use_latest_ami_release_version = false

      iam_role_name              = "example-node-system"
      iam_role_use_name_prefix   = false
      iam_role_attach_cni_policy = false

      taints = {
        "CriticalAddonsOnly:NoSchedule" = {
          key    = "CriticalAddonsOnly"
          value  = "true"
          effect = "NO_SCHEDULE"
        }
      }

      launch_template_name = "example-system"

      block_device_mappings = {
        root = {
          device_name = "/dev/xvda"
          ebs = {
            volume_size = 50
            volume_type = "gp3"
            encrypted   = true
          }
        }
      }
    }
  }

  tags = local.tags
}
