locals {
  disk_classes = { pd-balanced = "standard-rwo", pd-ssd = "premium-rwo" }

  # Each has the volume's source, and the path at which the container sees it.
  claimed = [
    for index, claim in var.persistent_volume_claims : {
      name   = "claim-${index}"
      path   = claim.mount_path
      source = { persistentVolumeClaim = { claimName = claim.name, readOnly = try(contains(split(",", claim.mount_options), "ro"), false) } }
    }
  ]
  scratch = [
    for index, volume in var.ephemeral_volumes : {
      name = "scratch-${index}"
      path = volume.mount_path
      source = lookup({
        memory    = { emptyDir = { sizeLimit = "${volume.size_gb}G", medium = "Memory" } }
        local-ssd = { emptyDir = { sizeLimit = "${volume.size_gb}G" } }
        }, volume.type, { ephemeral = { volumeClaimTemplate = { spec = {
          accessModes      = ["ReadWriteOnce"]
          storageClassName = lookup(local.disk_classes, volume.type, null)
          resources        = { requests = { storage = "${volume.size_gb}Gi" } }
      } } } })
    }
  ]

  # Collective libraries need far more shared memory than a container's 64 MiB.
  shared_memory = [
    for path in ["/dev/shm"] : { name = "shared-memory", path = path, source = { emptyDir = { medium = "Memory" } } }
    if length(local.limits) > 0 && !contains(var.ephemeral_volumes[*].mount_path, path)
  ]

  volumes = concat(local.claimed, local.scratch, local.shared_memory, [for volume in local.tcpx_volumes : volume if local.tcpx])
}
