output "accelerator_topology_mode" {
  description = "Always null: policies made here use Google's default mode."
  value       = var.workload_policy.accelerator_topology_mode
}

output "placement_policy" {
  description = "The policy, as a node pool takes it."
  value = {
    type         = "COMPACT"
    name         = google_compute_resource_policy.this.name
    tpu_topology = var.workload_policy.accelerator_topology
  }
}
