spec:
  requirements:
    services: [compute.googleapis.com, storage.googleapis.com]
clusterplane:
  path_inputs: ["shell_scripts.*", "startup_script_file", "ansible_playbooks.*.playbook_file", "ansible_playbooks.*.galaxy_file", "manifest_file"]
  unsupported_inputs:
    compute_endpoint_version: Only version 1 of the Compute Engine API is used.
    gcloud_path_override: Put gcloud on PATH instead.
    scopes: It is retired. Use service_account_scopes.
    windows_startup_ps1: Only Linux images can be built.
