clusterplane:
  unsupported_inputs:
    managed_lustre_options: The Lustre client is not configured for you. Set its port in the image.
    parallelstore_options: Parallelstore is not supported.
