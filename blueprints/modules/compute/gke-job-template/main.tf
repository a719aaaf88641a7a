resource "random_id" "suffix" {
  count       = var.random_name_suffix ? 1 : 0
  byte_length = 2
}

locals {
  name      = join("-", concat([var.name], random_id.suffix[*].hex))
  namespace = try(var.persistent_volume_claims[0].namespace, var.node_pool_traits[0].namespace, "default")
  queue     = var.queue != null ? var.queue : local.queued ? "dws-local-queue" : null
  file_name = "${var.internal_ghpc_module_id}.yaml"

  # A Google Cloud label may end in a character that a Kubernetes label may not.
  labels = {
    for key, value in merge(var.labels, { ghpc_module = "gke-job-template", ghpc_role = "compute" }) :
    trim(key, "-_") => trim(value, "-_")
  }

  container = {
    name         = "workload"
    image        = var.image
    command      = var.command
    env          = [for name, value in local.tcpx_environment : { name = name, value = value } if local.tcpx]
    volumeMounts = [for volume in local.volumes : { name = volume.name, mountPath = volume.path } if volume.path != null]
    resources = {
      requests = local.requests
      limits   = local.limits
      claims   = length(var.claims) > 0 ? var.claims : [for claim in local.resource_claims : { name = claim.name }]
    }
    securityContext = length(local.pod_networks) > 0 ? { capabilities = { add = ["IPC_LOCK"] } } : null
  }

  pod = {
    subdomain          = local.name
    restartPolicy      = var.restart_policy
    serviceAccountName = var.k8s_service_account_name
    securityContext    = { for field in var.security_context : field.key => yamldecode(field.value) }
    nodeSelector       = local.node_selector
    affinity           = local.affinity
    tolerations        = local.tolerations
    resourceClaims     = [for claim in local.resource_claims : { name = claim.name, resourceClaimTemplateName = claim.resource_claim_template_name }]
    volumes            = [for volume in local.volumes : merge({ name = volume.name }, volume.source)]
    initContainers     = [for sidecar in [local.tcpx_sidecar] : sidecar if local.tcpx]
    containers         = [{ for field, value in local.container : field => value if try(length(value) > 0, false) }]
  }

  job = {
    apiVersion = "batch/v1"
    kind       = "Job"
    metadata = {
      name      = local.name
      namespace = local.namespace
      labels    = merge(local.labels, local.queue != null ? { "kueue.x-k8s.io/queue-name" = local.queue } : {})
      annotations = !local.queued ? {} : {
        "provreq.kueue.x-k8s.io/maxRunDurationSeconds" = tostring(try(coalesce(local.pool.max_run_duration), 604800))
      }
    }
    spec = {
      suspend        = local.queue != null
      parallelism    = var.node_count
      completions    = var.node_count
      completionMode = var.completion_mode
      backoffLimit   = var.backoff_limit
      template = {
        metadata = {
          labels = local.labels
          annotations = merge(
            local.network_annotations,
            local.tcpx ? local.tcpx_annotations : {},
            contains(var.persistent_volume_claims[*].storage_type, "gcs") ? { "gke-gcsfuse/volumes" = "true" } : {},
          )
        }
        spec = { for field, value in local.pod : field => value if try(length(value) > 0, false) }
      }
    }
  }

  # Lets the pods find each other as NAME-INDEX.NAME, which the hosts of a TPU slice must.
  service = {
    apiVersion = "v1"
    kind       = "Service"
    metadata   = { name = local.name, namespace = local.namespace, labels = local.labels }
    spec       = { clusterIP = "None", publishNotReadyAddresses = true, selector = { job-name = local.name } }
  }
}
