spec:
  requirements:
    services: [compute.googleapis.com]
ghpc:
  validators:
  - validator: required
    inputs:
      vars: [workload_policy.accelerator_topology_mode]
      deprecated: true
    error_message: Only the google-beta provider can express accelerator_topology_mode. Create the policy with gcloud and
      name it in the pool's placement_policy.
  - validator: allowed_enum
    inputs:
      vars: [workload_policy.type]
      allowed: [HIGH_THROUGHPUT, HIGH_AVAILABILITY]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [workload_policy.max_topology_distance]
      allowed: [SUBBLOCK, BLOCK, CLUSTER]
      allow_null: true
clusterplane:
  unsupported_inputs:
    group_placement_max_distance: Only the google-beta provider can express it. Create the policy with gcloud and name it in the pool's placement_policy.
