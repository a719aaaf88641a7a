output "script" {
  description = "A startup script that unpacks the program and runs it."
  value = templatefile("${path.module}/launch.sh.tftpl", {
    entry     = var.entry
    arguments = var.arguments
    sources   = local.sources
    settings  = jsonencode(var.settings)
  })
}
