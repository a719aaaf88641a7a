output "runners" {
  description = "Runners for startup-script that install Slurm and the GPU driver where they are missing."
  value       = local.runners
}
