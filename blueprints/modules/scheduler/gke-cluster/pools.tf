locals {
  available_pools = {
    system = {
      enabled      = var.system_node_pool_enabled
      name         = var.system_node_pool_name
      machine_type = var.system_node_pool_machine_type
      zones        = var.system_node_pool_zones
      min_nodes    = var.system_node_pool_node_count.total_min_nodes
      max_nodes    = var.system_node_pool_node_count.total_max_nodes
      disk_size_gb = var.system_node_pool_disk_size_gb
      disk_type    = var.system_node_pool_disk_type
      image_type   = var.system_node_pool_image_type
      secure_boot  = var.system_node_pool_enable_secure_boot
      labels       = var.system_node_pool_kubernetes_labels
      taints       = var.system_node_pool_taints
    }
    pathways = {
      enabled      = var.enable_pathways_for_tpus
      name         = "cpu-np"
      machine_type = "n4-standard-64"
      zones        = var.system_node_pool_zones
      min_nodes    = 0
      max_nodes    = 100
      disk_size_gb = 100
      disk_type    = null
      image_type   = "COS_CONTAINERD"
      secure_boot  = true
      labels       = null
      taints       = []
    }
  }
  pools = { for role, pool in local.available_pools : role => pool if pool.enabled }
}

module "hardware" {
  source   = "../../internal/hardware"
  for_each = local.pools

  machine_type = each.value.machine_type
}

resource "google_container_node_pool" "this" {
  for_each = local.pools

  # In parts, as an import records them: a pool that a killed apply left behind can then be adopted.
  project  = split("/", google_container_cluster.this.id)[1]
  location = split("/", google_container_cluster.this.id)[3]
  cluster  = split("/", google_container_cluster.this.id)[5]

  name               = each.value.name
  node_locations     = each.value.zones
  initial_node_count = min(1, each.value.min_nodes)

  autoscaling {
    total_min_node_count = each.value.min_nodes
    total_max_node_count = each.value.max_nodes
  }

  management {
    auto_repair  = true
    auto_upgrade = true
  }

  upgrade_settings {
    strategy        = var.upgrade_settings.strategy
    max_surge       = var.upgrade_settings.strategy == "SURGE" ? coalesce(var.upgrade_settings.max_surge, 0) : var.upgrade_settings.max_surge
    max_unavailable = var.upgrade_settings.strategy == "SURGE" ? coalesce(var.upgrade_settings.max_unavailable, 1) : var.upgrade_settings.max_unavailable
  }

  node_config {
    machine_type    = each.value.machine_type
    disk_size_gb    = each.value.disk_size_gb
    disk_type       = try(coalesce(each.value.disk_type, module.hardware[each.key].boot_disk_type), null)
    image_type      = each.value.image_type
    labels          = each.value.labels
    resource_labels = local.labels
    service_account = var.service_account_email
    oauth_scopes    = var.service_account_scopes

    gvnic {
      enabled = each.value.image_type == "COS_CONTAINERD"
    }

    shielded_instance_config {
      enable_secure_boot          = each.value.secure_boot
      enable_integrity_monitoring = true
    }

    workload_metadata_config {
      mode = "GKE_METADATA"
    }

    dynamic "taint" {
      for_each = each.value.taints
      content {
        key    = taint.value.key
        value  = taint.value.value
        effect = taint.value.effect
      }
    }
  }

  timeouts {
    create = var.timeout_create
    update = var.timeout_update
  }

  lifecycle {
    ignore_changes = [initial_node_count]
  }
}
