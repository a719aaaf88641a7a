# The Shared VPC that Cluster Toolkit's example expects to find.
blueprint_name: host-project

vars:
  project_id: demo-host-project
  deployment_name: host
  region: us-central1

deployment_groups:
- group: primary
  modules:
  - id: network
    source: modules/network/vpc
    settings: {network_name: your-shared-network, subnetwork_name: your-shared-subnetwork}
  - {id: services, source: modules/network/private-service-access, use: [network]}
