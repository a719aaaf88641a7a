variable "address" {
  description = "First address of the range. By default, Google picks one."
  type        = string
  default     = null
}

variable "deletion_policy" {
  description = "ABANDON leaves the connection in place on destroy, for services that hold on to it."
  type        = string
  default     = null

  validation {
    condition     = contains(["DELETE", "ABANDON"], coalesce(var.deletion_policy, "DELETE"))
    error_message = "deletion_policy must be ABANDON or DELETE."
  }
}

variable "labels" {
  description = "Labels of the range."
  type        = map(string)
  nullable    = false
}

variable "network_id" {
  description = "Network to connect."
  type        = string
  nullable    = false
}

variable "prefix_length" {
  description = "Prefix length of the range."
  type        = number
  default     = 16
  nullable    = false
}

variable "project_id" {
  description = "Project of the network."
  type        = string
  nullable    = false
}

variable "service_name" {
  description = "Service producer to connect to."
  type        = string
  default     = "servicenetworking.googleapis.com"
  nullable    = false
}
