vars:
  project_id: demo-project
  deployment_name: a100
  region: us-central1
  zone: us-central1-a
  gpu_zones: [us-central1-b, us-central1-c, us-central1-f]
  nodes_per_partition: 4
  enable_spot_vm: false
  # After baking ../slurm-image:
  # instance_image: {project: demo-project, family: slurm-gpu}
