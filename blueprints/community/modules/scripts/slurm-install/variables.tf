variable "install_gpu_driver" {
  description = "Install NVIDIA's driver even on a VM that has no GPU, as when baking an image."
  type        = bool
  default     = false
  nullable    = false
}
