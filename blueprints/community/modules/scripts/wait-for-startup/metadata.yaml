spec:
  requirements:
    services: [compute.googleapis.com]
clusterplane:
  unsupported_inputs:
    gcloud_path_override: The wait does not use gcloud.
