output "instructions" {
  description = "Where to find the dashboard."
  value       = "The dashboard is at https://console.cloud.google.com/monitoring/dashboards/builder/${basename(google_monitoring_dashboard.dashboard.id)}?project=${var.project_id}"
}
