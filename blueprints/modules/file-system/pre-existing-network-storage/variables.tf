variable "fs_type" {
  description = "nfs, gcsfuse, lustre, managed_lustre, or another type that the image can mount."
  type        = string
  default     = "nfs"
  nullable    = false

  validation {
    condition     = var.fs_type != "daos"
    error_message = "Parallelstore (daos) is not supported."
  }
}

variable "local_mount" {
  description = "Directory to mount it on."
  type        = string
  default     = "/mnt"
  nullable    = false
}

variable "mount_options" {
  description = "Options for mount, separated by commas."
  type        = string
  default     = "defaults,_netdev"
  nullable    = false
}

variable "remote_mount" {
  description = "Export path, file system name or bucket."
  type        = string
  nullable    = false
}

variable "server_ip" {
  description = "Address of the server; not needed for a bucket."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = var.server_ip != "" || var.fs_type == "gcsfuse"
    error_message = "server_ip is needed for everything but a bucket."
  }
}
