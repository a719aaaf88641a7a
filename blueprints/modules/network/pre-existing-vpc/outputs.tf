output "network_id" {
  description = "ID of the network."
  value       = data.google_compute_network.network.id
}

output "network_name" {
  description = "Name of the network."
  value       = data.google_compute_network.network.name
}

output "network_self_link" {
  description = "Link to the network."
  value       = data.google_compute_network.network.self_link
}

output "subnetwork" {
  description = "The subnetwork, with its attributes."
  value       = data.google_compute_subnetwork.primary
}

output "subnetwork_address" {
  description = "Address range of the subnetwork."
  value       = data.google_compute_subnetwork.primary.ip_cidr_range
}

output "subnetwork_name" {
  description = "Name of the subnetwork."
  value       = data.google_compute_subnetwork.primary.name
}

output "subnetwork_self_link" {
  description = "Link to the subnetwork."
  value       = data.google_compute_subnetwork.primary.self_link
}
