variable "access_token" {
  description = "A token to use in place of the Google provider's."
  type        = string
  default     = null
  sensitive   = true
}

variable "ca_certificate" {
  description = "The base64 certificate that goes with ip_endpoint. The default is the cluster's own."
  type        = string
  default     = null
}

variable "cluster_id" {
  description = "The cluster, as projects/PROJECT/locations/LOCATION/clusters/NAME."
  type        = string
}

variable "ip_endpoint" {
  description = "The address to use if the DNS endpoint is closed. The default is the cluster's own."
  type        = string
  default     = null
}
