output "instance_additional_networks" {
  description = "The primary subnetwork as an extra NIC, for additional_networks."
  value = [{
    network            = google_compute_network.this.name
    subnetwork         = local.primary.name
    subnetwork_project = var.project_id
    nic_type           = var.nic_type
    stack_type         = local.primary.stack_type
    network_ip         = null
    queue_count        = null
    access_config      = []
    ipv6_access_config = []
    alias_ip_range     = []
  }]
}

output "nat_ips" {
  description = "The static addresses from which NAT traffic leaves."
  value       = values(google_compute_address.nat)[*].address
}

output "network_id" {
  description = "The network's id."
  value       = google_compute_network.this.id
}

output "network_name" {
  description = "The network's name."
  value       = google_compute_network.this.name
}

output "network_self_link" {
  description = "The network's URL."
  value       = google_compute_network.this.self_link
}

output "subnetwork" {
  description = "The primary subnetwork."
  value       = local.primary
}

output "subnetwork_address" {
  description = "The primary subnetwork's range."
  value       = local.primary.ip_cidr_range
}

output "subnetwork_name" {
  description = "The primary subnetwork's name."
  value       = local.primary.name
}

output "subnetwork_self_link" {
  description = "The primary subnetwork's URL."
  value       = local.primary.self_link

  # Machines need their way out and their firewall rules from the first boot.
  depends_on = [google_compute_router_nat.this, google_compute_firewall.built_in, google_compute_firewall.custom]
}

output "subnetwork_stack_type" {
  description = "The primary subnetwork's IP stack."
  value       = local.primary.stack_type
}

output "subnetworks" {
  description = "Every subnetwork, by REGION/NAME."
  value       = { for name, subnet in local.created : "${local.subnets[name].region}/${name}" => subnet }
}
