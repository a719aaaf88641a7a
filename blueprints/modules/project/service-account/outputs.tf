output "key" {
  description = "The key file's text, with generate_keys."
  value       = one([for key in google_service_account_key.this : base64decode(key.private_key)])
  sensitive   = true
}

output "service_account_email" {
  description = "The account's address."
  value       = google_service_account.this.email
}

output "service_account_iam_email" {
  description = "The account as an IAM member: serviceAccount:ADDRESS."
  value       = google_service_account.this.member
}
