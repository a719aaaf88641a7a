locals {
  prefix   = coalesce(var.network_name_prefix, replace(var.deployment_name, "_", "-"))
  new_bits = var.subnetwork_cidr_suffix - split("/", var.global_ip_address_range)[1]
}

module "vpc" {
  source = "../vpc"
  count  = var.network_count

  network_name          = "${local.prefix}-${count.index}"
  network_address_range = cidrsubnet(var.global_ip_address_range, local.new_bits, count.index)
  subnetworks = [{
    subnet_name = "${local.prefix}-${count.index}-subnet"
    subnet_ip   = cidrsubnet(var.global_ip_address_range, local.new_bits, count.index)
  }]

  # Firewall rules are named per project, not per network.
  firewall_rules = [
    for rule in var.firewall_rules : merge(rule, { name = var.network_count > 1 ? "${rule.name}-${count.index}" : rule.name })
  ]

  project_id                             = var.project_id
  deployment_name                        = var.deployment_name
  region                                 = var.region
  labels                                 = var.labels
  mtu                                    = var.mtu
  network_description                    = var.network_description
  network_profile                        = var.network_profile
  network_routing_mode                   = var.network_routing_mode
  subnetwork_private_access              = var.subnetwork_private_access
  delete_default_internet_gateway_routes = var.delete_default_internet_gateway_routes
  enable_cloud_nat                       = var.enable_cloud_nat
  enable_cloud_router                    = var.enable_cloud_router
  ips_per_nat                            = var.ips_per_nat
  allowed_ssh_ip_ranges                  = var.allowed_ssh_ip_ranges
  enable_iap_rdp_ingress                 = var.enable_iap_rdp_ingress
  enable_iap_ssh_ingress                 = var.enable_iap_ssh_ingress
  enable_iap_winrm_ingress               = var.enable_iap_winrm_ingress
  enable_internal_traffic                = var.enable_internal_traffic
  extra_iap_ports                        = var.extra_iap_ports
}
