locals {
  cluster_id = "projects/${var.project_id}/locations/${var.region}/clusters/${var.cluster_name}"
}

module "access" {
  source     = "../../internal/gke-access"
  cluster_id = local.cluster_id
}

provider "helm" {
  kubernetes = module.access.connection
}

module "networks" {
  source = "../../internal/gke-networks"

  cluster_exists = module.access.cluster_exists
  interfaces     = var.additional_networks
  names          = { rdma_prefix = "${coalesce(var.rdma_subnetwork_name_prefix, "rdma")}-" }
}
