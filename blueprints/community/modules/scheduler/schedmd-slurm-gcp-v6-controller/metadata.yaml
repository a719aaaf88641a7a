spec:
  requirements:
    services: [compute.googleapis.com, iam.googleapis.com, secretmanager.googleapis.com, storage.googleapis.com]
ghpc:
  validators:
  - validator: allowed_enum
    inputs:
      vars: [bandwidth_tier]
      allowed: [platform_default, virtio_enabled, gvnic_enabled, tier_1_enabled]
      allow_null: true
clusterplane:
  path_inputs:
  - cgroup_conf_tpl
  - epilog_scripts.*.source
  - prolog_scripts.*.source
  - task_epilog_scripts.*.source
  - task_prolog_scripts.*.source
  unsupported_inputs:
    backup_zone: There is one controller.
    cloudsql: The cluster keeps no accounting database.
    controller_ha_type: There is one controller.
    controller_network_attachment: The controller is in the cluster's project and network.
    controller_project_id: The controller is in the cluster's project and network.
    disable_controller_public_ips: It is retired. Use enable_controller_public_ips.
    disable_default_mounts: It is retired. Use enable_default_mounts.
    disable_smt: It is retired. Use advanced_machine_features.threads_per_core.
    enable_backup_controller: There is one controller.
    enable_bigquery_load: The cluster keeps no accounting database to load.
    enable_chs_gpu_health_check_epilog: Put your own check in epilog_scripts.
    enable_chs_gpu_health_check_prolog: Put your own check in prolog_scripts.
    enable_devel: The programs on the VMs always come from this module.
    enable_slurm_gcp_plugins: The cluster does not run slurm-gcp, whose plugins these are.
    enable_smt: It is retired. Use advanced_machine_features.threads_per_core.
    endpoint_versions: Only version 1 of the Compute Engine API is used.
    extra_logging_flags: Use enable_debug_logging, or DebugFlags in slurm_conf.
    gcloud_path_override: Nothing here uses gcloud.
    instance_template: Describe the VM with machine_type and the other settings instead.
    munge_mount: Hosts read the key from Secret Manager.
    service_account: It is retired. Use service_account_email and service_account_scopes.
    slurm_conf_template: Such a template names slurm-gcp's own files. Put the keys that you need in slurm_conf.
    slurm_conf_tpl: Such a template names slurm-gcp's own files. Put the keys that you need in slurm_conf.
    slurm_key_mount: Hosts read the key from Secret Manager.
    slurmdbd_conf_tpl: The cluster keeps no accounting database.
    universe_domain: Only googleapis.com is supported.
