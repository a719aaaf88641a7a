output "blueprints_bucket" {
  description = "Where blueprints are uploaded."
  value       = "gs://${google_storage_bucket.bucket["blueprints"].name}"
}

output "builder_account" {
  description = "Runs Terraform. It needs access to any state bucket outside the managed projects."
  value       = one(module.service[*].builder_account)
}

output "image_repository" {
  description = "Where images built for jobs go, unless a job names another repository."
  value       = google_artifact_registry_repository.jobs.repository_id
}
