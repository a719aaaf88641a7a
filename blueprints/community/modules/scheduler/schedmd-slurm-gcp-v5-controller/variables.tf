variable "disable_controller_public_ips" {
  description = "Give the controller no external address."
  type        = bool
  default     = true
  nullable    = false
}

variable "disable_default_mounts" {
  description = "Do not share the controller's /home and /opt/apps."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_cleanup_compute" {
  description = "Delete this cluster's compute VMs and placement policies on destroy."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_reconfigure" {
  description = "Apply a changed configuration to the running cluster, rather than at the controller's next boot."
  type        = bool
  default     = false
  nullable    = false
}

variable "partition" {
  description = "Partitions of the cluster."
  type        = list(any)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for partition in var.partition : partition.cluster_id == module.names.id])
    error_message = "Every partition must have the controller's project_id, deployment_name and slurm_cluster_name."
  }
}
