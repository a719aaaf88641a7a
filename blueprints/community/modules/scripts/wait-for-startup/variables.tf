variable "instance_name" {
  description = "A VM to wait for."
  type        = string
  default     = null

  validation {
    condition     = var.instance_name != null || length(var.instance_names) > 0
    error_message = "Set instance_name or instance_names."
  }
}

variable "instance_names" {
  description = "VMs to wait for."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "project_id" {
  description = "Project of the VMs."
  type        = string
  nullable    = false
}

variable "timeout" {
  description = "Seconds to wait for all of them."
  type        = number
  default     = 1200
  nullable    = false

  validation {
    condition     = var.timeout >= 0
    error_message = "timeout cannot be negative."
  }
}

variable "zone" {
  description = "Zone of the VMs."
  type        = string
  nullable    = false
}
