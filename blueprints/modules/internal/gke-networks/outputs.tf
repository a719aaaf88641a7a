output "pod_networks" {
  description = "Each Network object, with the subnetwork that it stands for."
  value       = [for network in local.networks : { name = network.name, subnetwork = basename(network.subnetwork) }]
}
