spec:
  requirements:
    services: [compute.googleapis.com, iam.googleapis.com, secretmanager.googleapis.com, storage.googleapis.com]
clusterplane:
  path_inputs:
  - cgroup_conf_tpl
  - epilog_scripts.*.source
  - prolog_scripts.*.source
  unsupported_inputs:
    cloudsql: The cluster keeps no accounting database.
    enable_bigquery_load: The cluster keeps no accounting database to load.
    enable_cleanup_subscriptions: The cluster makes no Pub/Sub subscriptions.
    enable_devel: The programs on the VMs always come from this module.
    enable_slurm_gcp_plugins: The cluster does not run slurm-gcp, whose plugins these are.
    instance_template: Describe the VM with machine_type and the other settings instead.
    slurm_conf_tpl: Such a template names slurm-gcp's own files. Put the keys that you need in slurm_conf.
    slurmdbd_conf_tpl: The cluster keeps no accounting database.
    source_image: It is retired. Use instance_image.
    source_image_family: It is retired. Use instance_image.
    source_image_project: It is retired. Use instance_image.
