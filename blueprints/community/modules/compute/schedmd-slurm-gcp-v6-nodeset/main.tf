locals {
  module_labels = { ghpc_module = "schedmd-slurm-gcp-v6-nodeset", ghpc_role = "compute" }
  name          = substr(replace(lower(var.name), "/[^a-z0-9]/", ""), 0, 14)
  front_spec    = local.node_spec

  first_interface = {
    access_config = length(var.access_config) == 0 && var.enable_public_ips ? [{ nat_ip = null, network_tier = null }] : var.access_config
  }
}
