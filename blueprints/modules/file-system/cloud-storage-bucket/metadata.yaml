spec:
  requirements:
    services: [storage.googleapis.com]
ghpc:
  validators:
  - validator: allowed_enum
    inputs:
      vars: [public_access_prevention]
      allowed: [enforced, inherited]
      allow_null: true
  - validator: allowed_enum
    inputs:
      vars: [storage_class]
      allowed: [STANDARD, MULTI_REGIONAL, REGIONAL, NEARLINE, COLDLINE, ARCHIVE, RAPID]
      allow_null: true
