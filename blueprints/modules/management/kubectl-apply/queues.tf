# Pathways and dynamic slicing each add to the queues of kueue.config_path.

locals {
  pathways = var.enable_pathways_for_tpus || var.kueue.enable_pathways_for_tpus
  slicing  = var.kueue.enable_dynamic_slicing_for_tpus

  kueue_api      = "kueue.x-k8s.io/v1beta2"
  tpu            = "google.com/tpu"
  written_queues = try(module.split[local.queues_key].documents, [])
  queue_objects  = [for document in local.written_queues : try(yamldecode(document), {})]

  # By document index: the ClusterQueues that cover TPUs, and the flavors that they use for them.
  tpu_queues = {
    for index, object in local.queue_objects : index => object
    if try(object.kind == "ClusterQueue" && contains(flatten(object.spec.resourceGroups[*].coveredResources), local.tpu), false)
  }
  tpu_flavor_names = flatten([
    for queue in local.tpu_queues : [
      for group in queue.spec.resourceGroups : group.flavors[*].name if contains(group.coveredResources, local.tpu)
    ]
  ])

  # One group must cover all three resources: with two, a pod would get the node selectors of both flavors.
  # The head's flavor comes first, or a pod that asks for no TPU would be sent to the TPU nodes.
  pathways_specs = {
    for index, queue in local.tpu_queues : index => {
      resourceGroups = concat(
        [for group in queue.spec.resourceGroups : group if !contains(group.coveredResources, local.tpu)],
        [for group in queue.spec.resourceGroups : {
          coveredResources = concat(group.coveredResources, ["cpu", "memory"])
          flavors = concat(
            [{
              name = "pathways-head"
              resources = concat(
                [for resource in group.coveredResources : { name = resource, nominalQuota = "0" }],
                [
                  { name = "cpu", nominalQuota = try(var.kueue.config_template_vars.pathways_cpu_quota, 480) },
                  { name = "memory", nominalQuota = try(var.kueue.config_template_vars.pathways_memory_quota, "2000G") },
                ],
              )
            }],
            [for flavor in group.flavors : merge(flavor, {
              resources = concat(flavor.resources, [{ name = "cpu", nominalQuota = "999999999" }, { name = "memory", nominalQuota = "999999T" }])
            })],
          )
        } if contains(group.coveredResources, local.tpu)],
      )
    } if local.pathways && length(setintersection(flatten(queue.spec.resourceGroups[*].coveredResources), ["cpu", "memory"])) == 0
  }
  pathways_flavor = yamlencode({
    apiVersion = local.kueue_api
    kind       = "ResourceFlavor"
    metadata   = { name = "pathways-head" }
    spec       = { nodeLabels = { "cloud.google.com/gke-nodepool" = "cpu-np" } }
  })

  slicing_specs = merge(
    {
      for index, queue in local.tpu_queues : index => {
        admissionChecksStrategy = {
          admissionChecks = concat(
            try(queue.spec.admissionChecksStrategy.admissionChecks, []),
            [{ name = "tpu-slice", onFlavors = local.tpu_flavor_names }],
          )
        }
      } if local.slicing
    },
    {
      for index, object in local.queue_objects : index => { topologyName = try(object.spec.topologyName, "tpu-slice") }
      if local.slicing && try(object.kind == "ResourceFlavor" && contains(local.tpu_flavor_names, object.metadata.name), false)
    },
  )
  slicing_objects = [
    yamlencode({
      apiVersion = local.kueue_api
      kind       = "Topology"
      metadata   = { name = "tpu-slice" }
      spec = {
        levels = [
          for label in ["cloud.google.com/gce-topology-block", "cloud.google.com/gke-tpu-partition-4x4x4-id", "kubernetes.io/hostname"] :
          { nodeLabel = label }
        ]
      }
    }),
    yamlencode({
      apiVersion = local.kueue_api
      kind       = "AdmissionCheck"
      metadata   = { name = "tpu-slice" }
      spec       = { controllerName = "accelerator.gke.io/slice" }
    }),
  ]

  queue_documents = concat(
    [
      for index, object in local.queue_objects :
      can(local.pathways_specs[index]) || can(local.slicing_specs[index])
      ? yamlencode(merge(object, { spec = merge(try(object.spec, {}), try(local.pathways_specs[index], {}), try(local.slicing_specs[index], {})) }))
      : local.written_queues[index]
    ],
    length(local.pathways_specs) > 0 ? [local.pathways_flavor] : [],
    local.slicing ? local.slicing_objects : [],
  )
}
