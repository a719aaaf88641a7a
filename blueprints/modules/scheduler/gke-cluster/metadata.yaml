spec:
  requirements:
    services: [container.googleapis.com]
ghpc:
  validators:
  - validator: allowed_enum
    inputs:
      vars: [auto_monitoring_scope]
      allowed: [ALL, NONE]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [autoscaling_profile]
      allowed: [BALANCED, OPTIMIZE_UTILIZATION]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [cluster_availability_type]
      allowed: [REGIONAL, ZONAL]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [cluster_reference_type]
      allowed: [SELF_LINK, NAME]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [networking_mode]
      allowed: [VPC_NATIVE, ROUTES]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [release_channel]
      allowed: [UNSPECIFIED, RAPID, REGULAR, STABLE, EXTENDED]
      allow_null: true
  - validator: required
    inputs:
      vars: [enable_ml_diagnostics]
      deprecated: true
    error_message: Only the google-beta provider can turn on managed ML diagnostics. Remove enable_ml_diagnostics, and turn
      the feature on with gcloud once the cluster exists.
clusterplane:
  unsupported_inputs:
    service_account: It is retired. Use service_account_email and service_account_scopes.
