locals {
  sources = merge([
    for package in concat(["${path.module}/vm_boot"], var.packages) : {
      for name in fileset(package, "*.py") : "${basename(package)}/${name}" => file("${package}/${name}")
    }
  ]...)
}
