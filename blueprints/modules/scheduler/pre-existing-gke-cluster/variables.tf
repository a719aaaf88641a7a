variable "additional_networks" {
  description = "Extra NICs for which to create Network objects. The cluster must have multi-networking."
  type = list(object({
    network            = string
    subnetwork         = string
    nic_type           = optional(string, "GVNIC")
    subnetwork_project = optional(string)
    stack_type         = optional(string)
    network_ip         = optional(string)
    queue_count        = optional(number)
    access_config      = optional(list(map(string)), [])
    ipv6_access_config = optional(list(map(string)), [])
    alias_ip_range     = optional(list(map(string)), [])
  }))
  default  = []
  nullable = false
}

variable "cluster_name" {
  description = "The cluster's name."
  type        = string
}

variable "project_id" {
  description = "The cluster's project."
  type        = string
}

variable "rdma_subnetwork_name_prefix" {
  description = "RDMA Network objects are named PREFIX-0, PREFIX-1 and so on. The default is rdma."
  type        = string
  default     = null
}

variable "region" {
  description = "The cluster's region, or the zone of a zonal cluster."
  type        = string
}
