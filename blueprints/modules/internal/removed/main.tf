# Stands in for a module that has left the blueprint. Terraform can delete that module's Helm releases only through
# a provider at the address where they were created.

module "access" {
  source     = "../gke-access"
  cluster_id = var.cluster_id
}

provider "helm" {
  kubernetes = module.access.connection
}
