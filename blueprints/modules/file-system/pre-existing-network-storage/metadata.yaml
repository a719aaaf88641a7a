ghpc:
  validators:
  - validator: required
    inputs: {vars: [remote_mount]}
    error_message: It is the export path, or the bucket.
clusterplane:
  unsupported_inputs:
    managed_lustre_options: The Lustre client is not configured for you. Set its port in the image.
    parallelstore_options: Parallelstore is not supported.
