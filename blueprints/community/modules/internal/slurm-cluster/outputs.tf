output "bucket" {
  description = "The bucket, if it was created here."
  value       = google_storage_bucket.config
}

output "controller" {
  description = "Name, zone, links and addresses of the controller."
  value       = module.controller.instances[0]
}

output "logins" {
  description = "The same for each login node."
  value       = flatten([for login in module.login : login.instances])
}
