variable "cluster_id" {
  description = "The cluster, as projects/PROJECT/locations/LOCATION/clusters/NAME."
  type        = string
}
