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
  - validator: range
    inputs:
      vars: [network_count]
      min: 1
      max: 8
  - validator: range
    inputs:
      vars: [ips_per_nat]
      min: 0
