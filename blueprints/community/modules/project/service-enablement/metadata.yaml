spec:
  requirements:
    services: [serviceusage.googleapis.com]
