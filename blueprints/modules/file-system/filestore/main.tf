locals {
  regional = contains(["REGIONAL", "ENTERPRISE"], var.filestore_tier)

  # Filestore wants a network of its own project by name, and a Shared VPC by path.
  network = trimprefix(var.network_id, "projects/${var.project_id}/global/networks/")
}

resource "random_id" "suffix" {
  byte_length = 4
}

resource "google_filestore_instance" "this" {
  project                     = var.project_id
  name                        = coalesce(var.name, "${replace(var.deployment_name, "_", "-")}-${random_id.suffix.hex}")
  description                 = var.description
  location                    = local.regional ? var.region : var.zone
  tier                        = var.filestore_tier
  protocol                    = var.protocol
  labels                      = merge(var.labels, { ghpc_module = "filestore", ghpc_role = "file-system" })
  deletion_protection_enabled = var.deletion_protection.enabled
  deletion_protection_reason  = var.deletion_protection.reason

  file_shares {
    name        = var.filestore_share_name
    capacity_gb = var.size_gb

    dynamic "nfs_export_options" {
      for_each = var.nfs_export_options
      content {
        access_mode = nfs_export_options.value.access_mode
        ip_ranges   = nfs_export_options.value.ip_ranges
        squash_mode = nfs_export_options.value.squash_mode
      }
    }
  }

  networks {
    network           = local.network
    modes             = ["MODE_IPV4"]
    connect_mode      = var.connect_mode
    reserved_ip_range = var.reserved_ip_range
  }

  timeouts {
    create = "1h"
    update = "1h"
    delete = "1h"
  }

  lifecycle {
    precondition {
      condition     = var.protocol == "NFS_V3" || !startswith(var.filestore_tier, "BASIC")
      error_message = "The BASIC tiers have only NFS_V3. Choose the ZONAL or REGIONAL tier for NFS_V4_1."
    }
  }
}

module "mount" {
  source = "../../internal/mount"

  fs_type       = "nfs"
  server_ip     = google_filestore_instance.this.networks[0].ip_addresses[0]
  remote_mount  = "/${var.filestore_share_name}"
  local_mount   = var.local_mount
  mount_options = var.protocol == "NFS_V4_1" ? "${var.mount_options},vers=4.1" : var.mount_options
}
