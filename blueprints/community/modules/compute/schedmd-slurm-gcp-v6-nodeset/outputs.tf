output "nodeset" {
  description = "The nodeset, for a partition."
  value       = merge(local.nodes, local.placement, { name = local.name, given_name = var.name })
}
