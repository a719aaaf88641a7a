variable "cluster_exists" {
  description = "From gke-access: true, or unknown while the cluster is yet to be created."
  type        = bool
}

variable "download_mirror" {
  description = "Base URL of a mirror: https://HOST/PATH is then fetched from MIRROR/HOST/PATH."
  type        = string
  default     = ""
  nullable    = false
}

variable "urls" {
  description = "Manifests to fetch and apply, by name. Several modules may ask for the same one, so none deletes it."
  type        = map(string)
}
