spec:
  requirements:
    services: [container.googleapis.com]
ghpc:
  inject_module_id: module_id
  validators:
  - validator: allowed_enum
    inputs:
      vars: [target_architecture]
      allowed: [x86_64, arm64]
      allow_null: true
  - validator: conditional
    inputs: {trigger: kueue.enable_dynamic_slicing_for_tpus, dependent: kueue.slice_controller_source}
    error_message: 'Dynamic slicing needs kueue.slice_controller_source: the manifest of Kueue''s slice controller, from
      GKE''s guide to dynamic slicing.'
clusterplane:
  path_inputs: [apply_manifests.*.source, kueue.config_path, kueue.slice_controller_source, gib.path, asapd_lite.config_path]
  template_inputs: [apply_manifests.*.source, kueue.config_path, kueue.slice_controller_source, gib.path, asapd_lite.config_path]
