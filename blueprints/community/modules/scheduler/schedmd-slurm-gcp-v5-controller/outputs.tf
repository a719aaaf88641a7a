output "cloud_logging_filter" {
  description = "Cloud Logging filter for the cluster's VMs."
  value       = "resource.type=\"gce_instance\" labels.\"compute.googleapis.com/resource_name\"=~\"^${module.names.cluster}-\""
}

output "controller_instance_id" {
  description = "ID of the controller VM."
  value       = module.cluster.controller.id
}

output "pubsub_topic" {
  description = "Always null: hosts read changes from a bucket."
  value       = null
}
