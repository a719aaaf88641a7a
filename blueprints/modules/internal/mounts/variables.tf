variable "network_storage" {
  description = "File systems to mount. One that brings no runners gets ours."
  type = list(object({
    server_ip             = optional(string)
    remote_mount          = string
    local_mount           = string
    fs_type               = string
    mount_options         = optional(string)
    client_install_runner = optional(map(string))
    mount_runner          = optional(map(string))
  }))
  nullable = false
}
