output "machine" {
  description = "The spec with its defaults settled against the hardware, ready for an instance or a template."
  value       = module.typed.spec

  precondition {
    condition     = local.can_migrate || var.spec.on_host_maintenance != "MIGRATE" || var.spec.enable_confidential_vm
    error_message = "This ${var.spec.machine_type} VM cannot live-migrate. Set on_host_maintenance to TERMINATE, or leave it out."
  }
}
