variable "machine_type" {
  description = "A Compute Engine machine type."
  type        = string
}
