module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "6.6.0"

  name = "example"
  cidr = "10.0.0.0/16"

  # Private subnets hold nodes and pods, public ones load balancers, and intra ones the control plane's interfaces.
  azs             = ["us-east-2a", "us-east-2b", "us-east-2c"]
  private_subnets = ["10.0.0.0/19", "10.0.32.0/19", "10.0.64.0/19"]
  public_subnets  = ["10.0.224.0/23", "10.0.226.0/23", "10.0.228.0/23"]
  intra_subnets   = ["10.0.240.0/23", "10.0.242.0/23", "10.0.244.0/23"]

  enable_nat_gateway     = true
  single_nat_gateway     = false
  one_nat_gateway_per_az = true

  public_subnet_tags = {
    "kubernetes.io/role/elb" = "1"
  }

  private_subnet_tags = {
    "kubernetes.io/role/internal-elb" = "1"
    "karpenter.sh/discovery"          = "example"
  }

  tags = local.tags
}

# Image layers and data sets come from S3, and a NAT gateway would charge for every byte.
resource "aws_vpc_endpoint" "s3" {
  vpc_id          = module.vpc.vpc_id
  service_name    = "com.amazonaws.us-east-2.s3"
  route_table_ids = module.vpc.private_route_table_ids
  tags            = local.tags
}

locals {
  vpc_id          = module.vpc.vpc_id
  private_subnets = zipmap(module.vpc.azs, module.vpc.private_subnets)
  public_subnets  = zipmap(module.vpc.azs, module.vpc.public_subnets)
}
