# Which zones offer an instance type differs by account, so the plan fails when EFA nodes could never start in theirs.

data "aws_ec2_instance_type_offerings" "group_p4d" {
  for_each = toset(["p4d.24xlarge"])

  location_type = "availability-zone"

  filter {
    name   = "instance-type"
    values = [each.key]
  }
}

resource "terraform_data" "group_p4d_zone" {
  for_each = data.aws_ec2_instance_type_offerings.group_p4d

  lifecycle {
    precondition {
      condition     = contains(each.value.locations, "us-east-2b")
      error_message = "The node group p4d is in us-east-2b, which does not offer ${each.key}. Set its availabilityZones to one of: ${jsonencode(sort(each.value.locations))}. If that list is empty, this region lacks the type."
    }
  }
}

data "aws_ec2_instance_type_offerings" "pool_burst" {
  for_each = toset(["g6.8xlarge"])

  location_type = "availability-zone"

  filter {
    name   = "instance-type"
    values = [each.key]
  }
}

resource "terraform_data" "pool_burst_zone" {
  for_each = data.aws_ec2_instance_type_offerings.pool_burst

  lifecycle {
    precondition {
      condition     = contains(each.value.locations, "us-east-2b")
      error_message = "The node pool burst is in us-east-2b, which does not offer ${each.key}. Set its availabilityZones to one of: ${jsonencode(sort(each.value.locations))}. If that list is empty, this region lacks the type."
    }
  }
}

# EFA needs all-protocol rules in both directions that name the group itself. The EC2NodeClass selects it by name.
resource "aws_security_group" "pool_burst" {
  name        = "example-efa-burst"
  description = "EFA traffic within the node pool burst"
  vpc_id      = local.vpc_id
  tags        = merge(local.tags, { Name = "example-efa-burst" })
}

resource "aws_vpc_security_group_ingress_rule" "pool_burst" {
  security_group_id            = aws_security_group.pool_burst.id
  referenced_security_group_id = aws_security_group.pool_burst.id
  ip_protocol                  = "-1"
  tags                         = local.tags
}

resource "aws_vpc_security_group_egress_rule" "pool_burst" {
  security_group_id            = aws_security_group.pool_burst.id
  referenced_security_group_id = aws_security_group.pool_burst.id
  ip_protocol                  = "-1"
  tags                         = local.tags
}

resource "aws_placement_group" "pool_burst" {
  name     = "example-pool-burst"
  strategy = "cluster"
  tags     = local.tags
}
