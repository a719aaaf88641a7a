spec:
  requirements:
    services: []
ghpc:
  inject_module_id: internal_ghpc_module_id
  validators:
  - validator: allowed_enum
    inputs:
      vars: [completion_mode]
      allowed: [Indexed, NonIndexed]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [restart_policy]
      allowed: [Never, OnFailure]
      allow_null: true
  - validator: range
    inputs:
      vars: [node_count]
      min: 1
