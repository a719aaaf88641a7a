variable "network_name" {
  description = "Name of the network."
  type        = string
  default     = "default"
  nullable    = false
}

variable "project_id" {
  description = "Project of the network; for a Shared VPC, the host project."
  type        = string
  nullable    = false
}

variable "region" {
  description = "Region of the subnetwork."
  type        = string
  nullable    = false
}

variable "subnetwork_name" {
  description = "Name of the subnetwork. By default, that of the network."
  type        = string
  default     = null
}
