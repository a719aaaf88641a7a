output "documents" {
  description = "Each document that holds more than comments."
  value       = local.documents
}
