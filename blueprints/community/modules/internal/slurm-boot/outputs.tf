output "labels" {
  description = "Labels of such a host."
  value       = merge(var.names.labels, { slurm_instance_role = var.role })
}

output "script" {
  description = "Startup script of such a host."
  value       = module.program.script
}
