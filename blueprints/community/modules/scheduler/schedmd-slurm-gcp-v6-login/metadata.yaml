spec:
  requirements:
    services: [compute.googleapis.com]
ghpc:
  inject_module_id: name_prefix
  has_to_be_used: true
  validators:
  - validator: allowed_enum
    inputs:
      vars: [bandwidth_tier]
      allowed: [platform_default, virtio_enabled, gvnic_enabled, tier_1_enabled]
      allow_null: true
clusterplane:
  unsupported_inputs:
    disable_login_public_ips: It is retired. Use enable_login_public_ips.
    disable_smt: It is retired. Use advanced_machine_features.threads_per_core.
    enable_smt: It is retired. Use advanced_machine_features.threads_per_core.
    instance_template: Describe the VM with machine_type and the other settings instead.
    service_account: It is retired. Use service_account_email and service_account_scopes.
