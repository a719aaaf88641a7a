output "cidr_range" {
  description = "The reserved range."
  value       = "${google_compute_global_address.range.address}/${var.prefix_length}"
}

output "connect_mode" {
  description = "How Filestore connects through it."
  value       = "PRIVATE_SERVICE_ACCESS"
  depends_on  = [google_service_networking_connection.connection]
}

output "private_vpc_connection_peering" {
  description = "Name of the peering."
  value       = google_service_networking_connection.connection.peering
  sensitive   = true
}

output "reserved_ip_range" {
  description = "Name of the reserved range."
  value       = one(google_service_networking_connection.connection.reserved_peering_ranges)
}
