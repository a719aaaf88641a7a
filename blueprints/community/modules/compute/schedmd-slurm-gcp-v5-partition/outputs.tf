output "partition" {
  description = "The partition and its nodes, for the controller."
  value = {
    cluster_id = module.names.id
    name       = var.partition_name
    default    = var.is_default
    exclusive  = var.exclusive
    conf       = var.partition_conf
    nodesets   = tolist(local.nodesets)
  }
}
