spec:
  requirements:
    services: [compute.googleapis.com]
ghpc:
  has_to_be_used: true
  validators:
  - validator: allowed_enum
    inputs:
      vars: [firewall_log_config]
      allowed: [DISABLE_LOGGING, INCLUDE_ALL_METADATA, EXCLUDE_ALL_METADATA]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [network_routing_mode]
      allowed: [GLOBAL, REGIONAL]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [subnetwork_ipv6_access_type]
      allowed: [INTERNAL, EXTERNAL]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [subnetwork_stack_type]
      allowed: [IPV4_ONLY, IPV4_IPV6, IPV6_ONLY]
      allow_null: true
  - validator: range
    inputs:
      vars: [ips_per_nat]
      min: 0
clusterplane:
  unsupported_inputs:
    additional_subnetworks: It is retired. List them in subnetworks.
    primary_subnetwork: It is retired. Put it first in subnetworks.
    subnetwork_size: It is retired. Use default_primary_subnetwork_size.
