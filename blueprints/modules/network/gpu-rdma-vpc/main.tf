locals {
  prefix        = replace(var.deployment_name, "_", "-")
  network_name  = coalesce(var.network_name, "${local.prefix}-net")
  template      = var.subnetworks_template
  subnet_prefix = try(coalesce(local.template.name_prefix), "${local.prefix}-subnet")
  region        = try(coalesce(local.template.region), var.region)

  # A bare-metal profile creates one IPv6 subnetwork, which all eight NICs share.
  bare_metal = endswith(var.network_profile, "-roce-metal")
  own_subnet = "default-subnet-1-${local.network_name}"
  subnets = local.bare_metal && local.template == null ? [
    for _ in range(8) : { name = local.own_subnet, link = "projects/${var.project_id}/regions/${local.region}/subnetworks/${local.own_subnet}" }
  ] : [for subnet in google_compute_subnetwork.this : { name = subnet.name, link = subnet.self_link }]

  interface = {
    subnetwork_project = var.project_id
    nic_type           = var.nic_type
    stack_type         = local.bare_metal ? "IPV6_ONLY" : null
    network_ip         = null
    queue_count        = null
    access_config      = []
    ipv6_access_config = []
    alias_ip_range     = []
  }
}

resource "google_compute_network" "this" {
  project                         = var.project_id
  name                            = local.network_name
  description                     = var.network_description
  auto_create_subnetworks         = false
  routing_mode                    = var.network_routing_mode
  mtu                             = var.mtu == 0 ? null : var.mtu
  network_profile                 = var.network_profile
  delete_default_routes_on_create = var.delete_default_internet_gateway_routes

  lifecycle {
    precondition {
      condition     = local.bare_metal || local.template != null
      error_message = "subnetworks_template may be null only with a bare-metal (roce-metal) profile."
    }
  }
}

resource "google_compute_subnetwork" "this" {
  count = try(local.template.count, 0)

  project       = var.project_id
  network       = google_compute_network.this.id
  name          = "${local.subnet_prefix}-${count.index}"
  region        = local.region
  ip_cidr_range = cidrsubnet(local.template.ip_range, ceil(log(local.template.count, 2)), count.index)
}

resource "google_compute_shared_vpc_host_project" "this" {
  count      = var.shared_vpc_host ? 1 : 0
  project    = var.project_id
  depends_on = [google_compute_network.this]
}
