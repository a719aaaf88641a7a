spec:
  requirements:
    services: [compute.googleapis.com, servicenetworking.googleapis.com]
ghpc:
  validators:
  - validator: range
    inputs: {vars: [prefix_length], min: 8, max: 29}
