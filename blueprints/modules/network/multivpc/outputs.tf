output "additional_networks" {
  description = "One NIC per network, for a cluster, node pool or VM."
  value = [for vpc in module.vpc : merge(var.network_interface_defaults, {
    network            = vpc.network_name
    subnetwork         = vpc.subnetwork_name
    subnetwork_project = var.project_id
  })]
}

output "network_ids" {
  description = "The networks' ids."
  value       = module.vpc[*].network_id
}

output "network_names" {
  description = "The networks' names."
  value       = module.vpc[*].network_name
}

output "network_self_links" {
  description = "The networks' URLs."
  value       = module.vpc[*].network_self_link
}

output "subnetwork_addresses" {
  description = "The subnetworks' ranges."
  value       = module.vpc[*].subnetwork_address
}

output "subnetwork_names" {
  description = "The subnetworks' names."
  value       = module.vpc[*].subnetwork_name
}

output "subnetwork_self_links" {
  description = "The subnetworks' URLs."
  value       = module.vpc[*].subnetwork_self_link
}
