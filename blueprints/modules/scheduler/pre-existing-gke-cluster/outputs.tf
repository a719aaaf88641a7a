output "cluster_id" {
  description = "The cluster, as projects/PROJECT/locations/LOCATION/clusters/NAME."
  value       = local.cluster_id
}

output "gke_cluster_exists" {
  description = "True once the cluster has been found."
  value       = module.access.cluster_exists
}

output "gke_version" {
  description = "The control plane's version."
  value       = module.access.gke_version
}

output "pod_networks" {
  description = "The Network object of each extra subnetwork, for node pools."
  value       = module.networks.pod_networks
}
