module "program" {
  source = "../../../../modules/internal/vm-program"

  packages  = ["${path.module}/slurm_agent"]
  entry     = "slurm_agent"
  arguments = ["boot"]
  settings = {
    config         = "gs://${var.names.bucket}/${var.names.folder}/config.json"
    role           = var.role
    nodeset        = var.nodeset
    startup_script = var.startup_script
    follow_changes = var.follow_changes
  }
}
