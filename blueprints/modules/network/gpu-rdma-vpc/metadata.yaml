spec:
  requirements:
    services: [compute.googleapis.com]
ghpc:
  validators:
  - validator: allowed_enum
    inputs:
      vars: [network_routing_mode]
      allowed: [GLOBAL, REGIONAL]
      allow_null: true
clusterplane:
  unsupported_inputs:
    enable_internal_traffic: A network with a RoCE profile takes no VPC firewall rules.
    firewall_log_config: A network with a RoCE profile takes no VPC firewall rules.
    firewall_rules: A network with a RoCE profile takes no VPC firewall rules.
