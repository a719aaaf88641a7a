locals {
  charts = [
    { title = "CPU use", metric = "compute.googleapis.com/instance/cpu/utilization", aligner = "ALIGN_MEAN" },
    { title = "Network bytes received", metric = "compute.googleapis.com/instance/network/received_bytes_count", aligner = "ALIGN_RATE" },
    { title = "Network bytes sent", metric = "compute.googleapis.com/instance/network/sent_bytes_count", aligner = "ALIGN_RATE" },
    { title = "Disk bytes read", metric = "compute.googleapis.com/instance/disk/read_bytes_count", aligner = "ALIGN_RATE" },
    { title = "Disk bytes written", metric = "compute.googleapis.com/instance/disk/write_bytes_count", aligner = "ALIGN_RATE" },
    { title = "Memory use (Ops Agent)", metric = "agent.googleapis.com/memory/percent_used", aligner = "ALIGN_MEAN", only = "metric.label.state=\"used\"" },
    { title = "GPU use (Ops Agent)", metric = "agent.googleapis.com/gpu/utilization", aligner = "ALIGN_MEAN" },
  ]

  base_widgets = [
    for chart in local.charts : {
      title = chart.title
      xyChart = {
        dataSets = [{
          plotType   = "LINE"
          targetAxis = "Y1"
          timeSeriesQuery = {
            timeSeriesFilter = {
              aggregation = { alignmentPeriod = "60s", perSeriesAligner = chart.aligner }
              filter = join(" ", compact([
                "metric.type=\"${chart.metric}\"",
                "resource.type=\"gce_instance\"",
                "metadata.user_labels.ghpc_deployment=\"${var.deployment_name}\"",
                lookup(chart, "only", ""),
              ]))
            }
          }
        }]
      }
    } if var.base_dashboard == "HPC"
  ]
}

resource "google_monitoring_dashboard" "dashboard" {
  project = var.project_id
  dashboard_json = jsonencode({
    displayName = "${var.title}: ${var.deployment_name}"
    labels      = merge({ ghpc_module = "dashboard", ghpc_role = "monitoring" }, var.labels)
    gridLayout = {
      columns = "2"
      widgets = concat(local.base_widgets, [for widget in var.widgets : jsondecode(widget)])
    }
  })
}
