vars:
  project_id: demo-project
  deployment_name: slurm-image
  region: us-central1
  zone: us-central1-a
  image_family: slurm-gpu
