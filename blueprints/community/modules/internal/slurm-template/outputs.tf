output "id" {
  description = "ID of the template. A changed template has a new one."
  value       = google_compute_instance_template.nodes.id
}
