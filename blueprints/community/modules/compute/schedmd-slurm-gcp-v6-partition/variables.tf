variable "nodeset" {
  description = "Nodesets of the partition."
  type        = list(any)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.nodeset) > 0
    error_message = "A partition needs a nodeset. Add one to `use`."
  }
}

variable "partition_name" {
  description = "Name of the partition."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z][-a-z0-9]*$", var.partition_name)) && var.partition_name != "default"
    error_message = "partition_name must start with a lower-case letter, hold only those, digits and hyphens, and not be `default`."
  }
}

variable "resume_timeout" {
  description = "Seconds that a node may take to start. By default, the controller's."
  type        = number
  default     = null
}

variable "suspend_time" {
  description = "Idle seconds before a node is deleted; -1 keeps it."
  type        = number
  default     = 300
  nullable    = false
}

variable "suspend_timeout" {
  description = "Seconds that deleting a node may take. By default, the controller's."
  type        = number
  default     = null
}
