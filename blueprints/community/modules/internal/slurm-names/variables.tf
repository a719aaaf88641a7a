variable "bucket_dir" {
  description = "Folder for the configuration, in place of the derived one."
  type        = string
  default     = null
}

variable "bucket_name" {
  description = "Bucket for it, in place of the derived one."
  type        = string
  default     = null
}

variable "deployment_name" {
  description = "Name of the deployment."
  type        = string
  nullable    = false
}

variable "native_auth" {
  description = "Whether the default image must have Slurm 23.11 or later."
  type        = bool
  default     = false
  nullable    = false
}

variable "project_id" {
  description = "Project of the cluster."
  type        = string
  nullable    = false
}

variable "slurm_cluster_name" {
  description = "Name of the cluster, in place of the derived one."
  type        = string
  default     = null
}
