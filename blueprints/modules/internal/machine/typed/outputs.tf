output "spec" {
  description = "The spec, converted to its declared type."
  value       = var.spec
}
