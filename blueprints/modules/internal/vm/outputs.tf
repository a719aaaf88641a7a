output "instances" {
  description = "Name, zone, links and addresses of each VM."
  value = [
    for vm in google_compute_instance.vm : {
      id          = vm.id
      name        = vm.name
      zone        = vm.zone
      self_link   = vm.self_link
      internal_ip = vm.network_interface[0].network_ip
      external_ip = try(vm.network_interface[0].access_config[0].nat_ip, null)
    }
  ]
}
