# What the v5 and v6 partitions both take.

variable "exclusive" {
  description = "Give each job whole nodes, and delete them when it ends."
  type        = bool
  default     = true
  nullable    = false
}

variable "is_default" {
  description = "Send jobs here when they name no partition."
  type        = bool
  default     = false
  nullable    = false
}

variable "partition_conf" {
  description = "Keys for the partition's line in slurm.conf, over the generated ones."
  type        = map(string)
  default     = {}
  nullable    = false
}
