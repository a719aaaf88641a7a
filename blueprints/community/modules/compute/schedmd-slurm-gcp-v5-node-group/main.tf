locals {
  module_labels = { ghpc_module = "schedmd-slurm-gcp-v5-node-group", ghpc_role = "compute" }
  multithreaded = var.enable_smt
  public        = !var.disable_public_ips

  front_spec = merge(local.node_spec, {
    bandwidth_tier = var.bandwidth_tier
    # The partition supplies the first interface's subnetwork.
    network_interfaces = concat([{ access_config = local.access_config }], [for nic in var.additional_networks : nic])
  })
}
