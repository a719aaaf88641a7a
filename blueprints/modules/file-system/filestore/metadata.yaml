spec:
  requirements:
    services: [file.googleapis.com]
ghpc:
  validators:
  - validator: allowed_enum
    inputs:
      vars: [connect_mode]
      allowed: [DIRECT_PEERING, PRIVATE_SERVICE_ACCESS, PRIVATE_SERVICE_CONNECT]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [protocol]
      allowed: [NFS_V3, NFS_V4_1]
      allow_null: true
