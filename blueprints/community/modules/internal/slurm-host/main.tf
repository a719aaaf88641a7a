module "boot" {
  source = "../slurm-boot"

  names          = var.names
  role           = var.role
  startup_script = var.startup_script
  follow_changes = var.follow_changes
}

module "vm" {
  source = "../../../../modules/internal/vm"

  machine        = merge(var.machine, { labels = merge(var.machine.labels, module.boot.labels) })
  names          = var.vm_names
  zone           = var.zone
  image          = coalesce(var.machine.image, var.image, var.names.default_images[var.machine.architecture])
  startup_script = module.boot.script
  addresses      = [for address in var.static_ips : { 0 = address }]
}
