spec:
  requirements:
    services: [compute.googleapis.com]
ghpc:
  inject_module_id: module_id
clusterplane:
  unsupported_inputs:
    instance_template: Describe the VM with machine_type and the other settings instead.
    source_image: It is retired. Use instance_image.
    source_image_family: It is retired. Use instance_image.
    source_image_project: It is retired. Use instance_image.
