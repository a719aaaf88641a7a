locals {
  fs_type = var.fs_type == "managed_lustre" ? "lustre" : var.fs_type
  export  = "/${trimprefix(var.remote_mount, "/")}"
  bucket  = regex("^(?:gs://)?(?P<name>[^/]*)/?(?P<folder>.*)$", var.remote_mount)

  device = lookup({
    gcsfuse = local.bucket.name
    lustre  = "${trimsuffix(var.server_ip, "@tcp")}@tcp:${local.export}"
  }, local.fs_type, "${var.server_ip}:${local.export}")

  options = join(",", compact([
    coalesce(var.mount_options, "defaults"),
    local.fs_type == "gcsfuse" && local.bucket.folder != "" ? "only_dir=${local.bucket.folder}" : "",
  ]))

  runners = {
    for script, arguments in {
      install-client = [local.fs_type]
      mount          = [local.device, var.local_mount, local.fs_type, local.options]
      } : script => tomap({
        type        = "shell"
        destination = "${script}${replace(var.local_mount, "/[^A-Za-z0-9]/", "-")}.sh"
        content     = join("\n", [for name in ["packages", script] : file("${path.module}/scripts/${name}.sh")])
        args        = join(" ", [for argument in arguments : "'${replace(argument, "'", "'\\''")}'"])
    })
  }
}
