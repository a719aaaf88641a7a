output "client_install_runner" {
  description = "Runner that installs the file system's client."
  value       = module.mount.network_storage.client_install_runner
}

output "mount_runner" {
  description = "Runner that mounts the file system."
  value       = module.mount.network_storage.mount_runner
}

output "network_storage" {
  description = "The file system, for the modules that mount it."
  value       = module.mount.network_storage
}
