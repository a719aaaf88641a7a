variable "accounts" {
  description = "Service accounts that may read the configuration and the key; null is Compute Engine's."
  type        = list(string)
  nullable    = false
}

variable "names" {
  description = "The outputs of slurm-names."
  type        = any
  nullable    = false
}

variable "title" {
  description = "Tells these bindings from those of other modules."
  type        = string
  nullable    = false
}
