output "external_ip" {
  description = "External address of each VM that has one."
  value       = compact(module.vm.instances[*].external_ip)
}

output "instructions" {
  description = "How to log in to each VM."
  value       = join("\n", [for vm in module.vm.instances : "gcloud compute ssh ${vm.name} --zone ${vm.zone} --project ${var.project_id}"])
}

output "internal_ip" {
  description = "Internal address of each VM."
  value       = module.vm.instances[*].internal_ip
}

output "name" {
  description = "Name of each VM."
  value       = module.vm.instances[*].name
}

output "self_link" {
  description = "Link to each VM."
  value       = module.vm.instances[*].self_link
}
