output "nodeset" {
  description = "Its nodesets, for the controller."
  value       = var.nodeset
}

output "nodeset_dyn" {
  description = "Always empty."
  value       = var.nodeset_dyn
}

output "nodeset_tpu" {
  description = "Always empty."
  value       = var.nodeset_tpu
}

output "partitions" {
  description = "The partition, for the controller."
  value       = [local.partition]
}
