# Derived, never random: a v5 login node or partition works them out without asking the controller.
locals {
  cluster = var.slurm_cluster_name != null ? var.slurm_cluster_name : substr(replace(lower(var.deployment_name), "/^[^a-z]+|[^a-z0-9]/", ""), 0, 10)
  id      = "slurm-${local.cluster}-${substr(sha256("${var.project_id} ${var.deployment_name}"), 0, 8)}"
  debian  = "projects/debian-cloud/global/images/family/debian-${var.native_auth ? 13 : 12}"
}
