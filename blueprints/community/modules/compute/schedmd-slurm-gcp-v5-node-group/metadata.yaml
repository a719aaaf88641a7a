spec:
  requirements:
    services: [compute.googleapis.com]
ghpc:
  has_to_be_used: true
  validators:
  - validator: allowed_enum
    inputs:
      vars: [bandwidth_tier]
      allowed: [platform_default, virtio_enabled, gvnic_enabled, tier_1_enabled]
      allow_null: true
  - validator: required
    inputs: {vars: [maintenance_interval], deprecated: true}
    error_message: maintenance_interval needs the beta API. Leave it empty.
clusterplane:
  unsupported_inputs:
    instance_template: Describe the VM with machine_type and the other settings instead.
    source_image: It is retired. Use instance_image.
    source_image_family: It is retired. Use instance_image.
    source_image_project: It is retired. Use instance_image.
