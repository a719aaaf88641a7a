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

output "subnetwork_interfaces" {
  description = "One NIC per subnetwork, for a VM."
  value       = [for subnet in local.subnets : merge(local.interface, { network = null, subnetwork = subnet.link })]
}

output "subnetwork_interfaces_gke" {
  description = "One NIC per subnetwork, for a cluster or node pool."
  value       = [for subnet in local.subnets : merge(local.interface, { network = google_compute_network.this.name, subnetwork = subnet.name })]
}

output "subnetwork_name_prefix" {
  description = "What the subnetworks' names start with."
  value       = local.subnet_prefix
}

output "subnetworks" {
  description = "Every subnetwork created here, by REGION/NAME."
  value = { for subnet in google_compute_subnetwork.this : "${local.region}/${subnet.name}" => {
    id              = subnet.id
    name            = subnet.name
    region          = subnet.region
    self_link       = subnet.self_link
    ip_cidr_range   = subnet.ip_cidr_range
    gateway_address = subnet.gateway_address
    network         = subnet.network
  } }
}
