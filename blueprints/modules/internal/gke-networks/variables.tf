variable "cluster_exists" {
  description = "From gke-access: true, or unknown while the cluster is yet to be created."
  type        = bool
}

variable "interfaces" {
  description = "The nodes' extra NICs."
  type = list(object({
    network    = string
    subnetwork = string
    nic_type   = optional(string, "GVNIC")
  }))
}

variable "names" {
  description = "How the Network objects are named."
  type = object({
    gvnic_prefix      = optional(string, "gvnic-")
    gvnic_start_index = optional(number, 1)
    gvnic_postfix     = optional(string, "")
    rdma_prefix       = optional(string, "rdma-")
    rdma_start_index  = optional(number, 0)
    rdma_postfix      = optional(string, "")
  })
  default  = {}
  nullable = false
}
