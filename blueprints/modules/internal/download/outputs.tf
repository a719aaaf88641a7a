output "text" {
  description = "What was fetched."
  value       = data.http.this.response_body
}
