output "builder_account" {
  description = "The account that runs Terraform."
  value       = google_service_account.account["builder"].email
}
