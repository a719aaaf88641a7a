output "node_groups" {
  description = "The node group, for a partition."
  value       = merge(local.nodes, { name = var.name })
}
