output "compute_startup_script" {
  description = "The script, under the name that a Slurm controller takes for its compute nodes."
  value       = module.program.script
}

output "controller_startup_script" {
  description = "The script, under the name that a Slurm controller takes for itself."
  value       = module.program.script
}

output "startup_script" {
  description = "A script that fetches the runners and carries them out."
  value       = module.program.script
}
