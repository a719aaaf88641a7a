# The limits of node auto-provisioning.

locals {
  requested_limits = [
    for limit in try(var.cluster_autoscaling.limits, []) : {
      subject = coalesce(limit.autoprovisioning_resource_type, limit.autoprovisioning_machine_type)
      maximum = limit.autoprovisioning_max_count
    } if limit.autoprovisioning_resource_type != null || limit.autoprovisioning_machine_type != null
  ]
  family_labels = try(jsondecode(var.machine_mappings_json).machine_family_to_label_map, {})

  # GKE limits accelerators by their label, so machine types that share one share a limit.
  accelerator_limits = {
    for index, limit in local.requested_limits : coalesce(
      module.limited_machine[index].machine.accelerator,
      try(local.family_labels[join("-", slice(split("-", limit.subject), 0, 2))], null),
      limit.subject,
    ) => limit.maximum...
  }

  provisioning_limits = var.cluster_autoscaling == null ? {} : merge(
    {
      cpu    = var.cluster_autoscaling.autoprovisioning_cpu_max
      memory = var.cluster_autoscaling.autoprovisioning_memory_max
    },
    { for resource, maxima in local.accelerator_limits : resource => sum(maxima) },
  )
}

module "limited_machine" {
  source = "../../internal/hardware"
  count  = length(local.requested_limits)

  machine_type = local.requested_limits[count.index].subject
}
