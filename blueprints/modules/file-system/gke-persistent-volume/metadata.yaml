spec:
  requirements:
    services: [container.googleapis.com]
ghpc:
  validators:
  - validator: allowed_enum
    inputs:
      vars: [gcsfuse_storage_class_name]
      allowed: [gcsfusecsi-training, gcsfusecsi-checkpointing, gcsfusecsi-serving]
      allow_null: true
