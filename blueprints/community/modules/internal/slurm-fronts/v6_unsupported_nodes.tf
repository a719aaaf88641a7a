# Declared so that `use` wires a partition to a controller as it does in Cluster Toolkit.

variable "nodeset_dyn" {
  description = "Must be empty: nodes that register themselves are not supported."
  type        = list(any)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.nodeset_dyn) == 0
    error_message = "Nodes that register themselves are not supported. Use a nodeset."
  }
}

variable "nodeset_tpu" {
  description = "Must be empty: TPU nodes need the google-beta provider."
  type        = list(any)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.nodeset_tpu) == 0
    error_message = "TPU nodes are not supported in Slurm. Use a GKE node pool."
  }
}
