locals {
  given_storage = concat([for storage in var.network_storage : storage], [
    for storage in var.login_network_storage : merge(storage, { client_install_runner = null, mount_runner = null })
  ])

  exported = [
    for directory in ["/home", "/opt/apps"] : directory
    if var.default_mounts && !contains(var.network_storage[*].local_mount, directory)
  ]
  exported_storage = [
    for directory in local.exported : {
      server_ip     = local.controller_address
      remote_mount  = directory
      local_mount   = directory
      fs_type       = "nfs"
      mount_options = "defaults,hard"
    }
  ]
}

module "controller_mounts" {
  source          = "../../../../modules/internal/mounts"
  network_storage = local.given_storage
}

module "login_mounts" {
  source          = "../../../../modules/internal/mounts"
  network_storage = concat(local.exported_storage, local.given_storage)
}

module "compute_mounts" {
  source   = "../../../../modules/internal/mounts"
  for_each = local.nodesets

  network_storage = concat(
    local.exported_storage,
    [for storage in var.network_storage : storage],
    [for storage in each.value.network_storage : storage],
  )
}
