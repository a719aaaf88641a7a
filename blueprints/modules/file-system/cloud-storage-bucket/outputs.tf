output "anywhere_cache_ids" {
  description = "The caches' ids, by zone."
  value       = { for zone, cache in google_storage_anywhere_cache.this : zone => cache.id }
}

output "client_install_runner" {
  description = "A startup-script runner that installs Cloud Storage FUSE."
  value       = module.mount.network_storage.client_install_runner
}

output "gcs_bucket_name" {
  description = "The bucket's name."
  value       = google_storage_bucket.this.name
}

output "gcs_bucket_path" {
  description = "The bucket as gs://NAME."
  value       = "gs://${google_storage_bucket.this.name}"
}

output "mount_runner" {
  description = "A startup-script runner that mounts the bucket."
  value       = module.mount.network_storage.mount_runner
}

output "network_storage" {
  description = "The bucket as a file system, for VMs and persistent volumes."
  value       = module.mount.network_storage
}
