spec:
  requirements:
    services: [monitoring.googleapis.com]
ghpc:
  validators:
  - validator: allowed_enum
    inputs:
      vars: [base_dashboard]
      allowed: [HPC, Empty]
