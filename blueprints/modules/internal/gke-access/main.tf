data "google_container_cluster" "this" {
  project  = split("/", var.cluster_id)[1]
  location = split("/", var.cluster_id)[3]
  name     = split("/", var.cluster_id)[5]
}

# Ephemeral: the token is fresh at each plan and apply, and is stored in neither plan nor state.
ephemeral "google_client_config" "caller" {}

locals {
  cluster      = data.google_container_cluster.this
  dns_endpoint = try(local.cluster.control_plane_endpoints_config[0].dns_endpoint_config[0], null)
  dns_is_open  = try(local.dns_endpoint.allow_external_traffic == true, false)
  ip_endpoint  = trimprefix(coalesce(var.ip_endpoint, local.cluster.endpoint), "https://")
}
