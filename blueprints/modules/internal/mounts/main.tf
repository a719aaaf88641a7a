module "mount" {
  source = "../mount"
  count  = length(var.network_storage)

  server_ip     = var.network_storage[count.index].server_ip
  remote_mount  = var.network_storage[count.index].remote_mount
  local_mount   = var.network_storage[count.index].local_mount
  fs_type       = var.network_storage[count.index].fs_type
  mount_options = var.network_storage[count.index].mount_options
}

locals {
  # A parent directory is mounted before what lies below it.
  directories = sort(distinct(var.network_storage[*].local_mount))

  runners = flatten([
    for directory in local.directories : [
      for index, storage in var.network_storage : [
        try(length(storage.client_install_runner), 0) > 0 ? storage.client_install_runner : module.mount[index].client_install_runner,
        try(length(storage.mount_runner), 0) > 0 ? storage.mount_runner : module.mount[index].mount_runner,
      ] if storage.local_mount == directory
    ]
  ])
}
