data "google_compute_network" "network" {
  project = var.project_id
  name    = var.network_name
}

data "google_compute_subnetwork" "primary" {
  project = var.project_id
  region  = var.region
  name    = coalesce(var.subnetwork_name, var.network_name)

  lifecycle {
    postcondition {
      condition     = basename(self.network) == var.network_name
      error_message = "Subnetwork ${self.name} is not in network ${var.network_name}. Correct network_name or subnetwork_name."
    }
  }
}
