# Clusterplane finds this in the state after it applies the group, and does the waiting (cloud/vm_hooks.py).
resource "terraform_data" "wait_for_startup" {
  input = {
    project = var.project_id
    zone    = var.zone
    names   = distinct(concat(var.instance_name[*], var.instance_names))
    timeout = var.timeout
  }
}
