variable "download_mirror" {
  description = "Base URL of a mirror: https://HOST/PATH is then fetched from MIRROR/HOST/PATH."
  type        = string
  default     = ""
  nullable    = false
}

variable "url" {
  description = "What to fetch."
  type        = string
}
