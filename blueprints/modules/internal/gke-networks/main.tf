locals {
  rdma  = [for nic in var.interfaces : nic if strcontains(upper(nic.nic_type), "RDMA")]
  gvnic = [for nic in var.interfaces : nic if !strcontains(upper(nic.nic_type), "RDMA")]

  networks = concat(
    [for index, nic in local.gvnic : merge(nic, {
      name = "${var.names.gvnic_prefix}${var.names.gvnic_start_index + index}${var.names.gvnic_postfix}"
      mode = "NetDevice"
    })],
    [for index, nic in local.rdma : merge(nic, {
      name = "${var.names.rdma_prefix}${var.names.rdma_start_index + index}${var.names.rdma_postfix}"
      mode = "RDMA"
    })],
  )
}

module "objects" {
  source = "../manifests"
  count  = length(var.interfaces) > 0 ? 1 : 0

  cluster_exists = var.cluster_exists
  name           = "networks"
  documents = flatten([for network in local.networks : [
    yamlencode({
      apiVersion = "networking.gke.io/v1"
      kind       = "GKENetworkParamSet"
      metadata   = { name = network.name }
      spec       = { vpc = basename(network.network), vpcSubnet = basename(network.subnetwork), deviceMode = network.mode }
    }),
    yamlencode({
      apiVersion = "networking.gke.io/v1"
      kind       = "Network"
      metadata   = { name = network.name }
      spec = {
        type          = "Device"
        parametersRef = { group = "networking.gke.io", kind = "GKENetworkParamSet", name = network.name }
      }
    }),
  ]])
}
