variable "network_storage" {
  description = "File systems to mount. One on /home or /opt/apps replaces the controller's."
  type = list(object({
    server_ip             = optional(string)
    remote_mount          = string
    local_mount           = string
    fs_type               = string
    mount_options         = optional(string)
    client_install_runner = optional(map(string))
    mount_runner          = optional(map(string))
  }))
  default  = []
  nullable = false
}
