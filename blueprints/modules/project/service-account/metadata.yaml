spec:
  requirements:
    services: [iam.googleapis.com]
clusterplane:
  unsupported_inputs:
    descriptions: It is retired. Use description.
    names: It is retired. Use one module for each account, with name.
    prefix: It is retired. The prefix is deployment_name.
