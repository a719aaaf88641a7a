variable "fs_type" {
  description = "nfs, gcsfuse, lustre or another type that the image can mount."
  type        = string
  nullable    = false
}

variable "local_mount" {
  description = "Directory to mount it on."
  type        = string
  nullable    = false
}

variable "mount_options" {
  description = "Options for mount, separated by commas."
  type        = string
  default     = ""
  nullable    = false
}

variable "remote_mount" {
  description = "Export path, file system name or bucket."
  type        = string
  nullable    = false
}

variable "server_ip" {
  description = "Address of the server; unused for a bucket."
  type        = string
  default     = ""
  nullable    = false
}
