provider "aws" {
  region = "us-east-2"
}

locals {
  # Passed to each resource, because the provider's default_tags do not reach instances and their volumes.
  tags = {
    "gitops-init.dev/cluster" = "example"
  }
}
