# What the nodes need inside Kubernetes to use their accelerator networks.

locals {
  # Pinned: the installer and the jobs' sidecar must be a matching pair, and the default branch moves.
  accelerators_url = "https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/204a57cb807ec5f440811607cead422e3c65d987"

  gpu_direct     = local.machine.fabric == "tcpx" || local.machine.fabric == "tcpxo"
  gpu_direct_url = local.gpu_direct ? "${local.accelerators_url}/gpudirect-${local.machine.fabric}" : null
  claim_template = var.enable_dranet ? "${local.name}-dranet" : null
}

module "access" {
  source     = "../../internal/gke-access"
  cluster_id = var.cluster_id
}

provider "helm" {
  kubernetes = module.access.connection
}

module "gpu_direct" {
  source = "../../internal/published-manifests"

  cluster_exists  = module.access.cluster_exists
  download_mirror = var.download_mirror
  urls = local.gpu_direct && var.install_gpu_direct_manifests ? {
    "${local.name}-nccl-installer"  = "${local.gpu_direct_url}/nccl-${local.machine.fabric}-installer.yaml"
    "${local.name}-device-injector" = "${local.accelerators_url}/nri_device_injector/nri-device-injector.yaml"
  } : {}
}

module "dranet_claim" {
  source = "../../internal/manifests"
  count  = var.enable_dranet ? 1 : 0

  cluster_exists = module.access.cluster_exists
  name           = local.claim_template
  documents = [yamlencode({
    apiVersion = "resource.k8s.io/v1"
    kind       = "ResourceClaimTemplate"
    metadata   = { name = local.claim_template, namespace = var.namespace }
    spec = { spec = { devices = { requests = [{
      name    = "nics"
      exactly = { deviceClassName = var.dranet_device_class_name, allocationMode = var.dranet_allocation_mode }
    }] } } }
  })]
}
