spec:
  requirements:
    services: [compute.googleapis.com]
ghpc:
  has_to_be_used: true
  validators:
  - validator: allowed_enum
    inputs:
      vars: [zone_target_shape]
      allowed: [ANY_SINGLE_ZONE, ANY, BALANCED]
      allow_null: true
