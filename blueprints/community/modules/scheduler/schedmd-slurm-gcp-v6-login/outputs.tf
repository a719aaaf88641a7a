output "login_nodes" {
  description = "The login nodes, for the controller, which creates them."
  value = [{
    name       = replace(lower(var.name_prefix), "_", "-")
    count      = var.num_instances
    machine    = module.machine.machine
    zone       = var.zone
    static_ips = var.static_ips
  }]
}
