locals {
  module_labels        = { ghpc_module = "schedmd-slurm-gcp-v5-controller", ghpc_role = "scheduler" }
  public               = !var.disable_controller_public_ips
  login_startup_script = "" # a v5 login node brings its own
}

module "names" {
  source = "../../internal/slurm-names"

  project_id         = var.project_id
  deployment_name    = var.deployment_name
  slurm_cluster_name = var.slurm_cluster_name
}

module "cluster" {
  source = "../../internal/slurm-cluster"

  names      = module.names
  controller = { machine = module.machine.machine, zone = var.zone, static_ips = local.static_ips }
  nodesets   = flatten(var.partition[*].nodesets)
  partitions = [for partition in var.partition : merge(partition, { nodesets = partition.nodesets[*].name })]

  slurm           = local.slurm
  startup         = local.startup
  hooks           = { prolog = var.prolog_scripts, epilog = var.epilog_scripts }
  network_storage = var.network_storage
  default_mounts  = !var.disable_default_mounts
  cleanup_compute = var.enable_cleanup_compute
  reconfigure     = var.enable_reconfigure
}
