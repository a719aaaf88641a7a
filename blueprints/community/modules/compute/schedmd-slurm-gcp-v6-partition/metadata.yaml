spec:
  requirements:
    services: [compute.googleapis.com]
ghpc:
  has_to_be_used: true
clusterplane:
  unsupported_inputs:
    network_storage: It is retired. Set it on the nodeset or the controller.
