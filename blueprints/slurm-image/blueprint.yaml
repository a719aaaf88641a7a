# Bakes Slurm and NVIDIA's driver into an image, so that nodes need not install them at boot.
blueprint_name: slurm-image

vars:
  project_id:
  deployment_name: slurm-image
  region: us-central1
  zone: us-central1-a
  image_family: slurm-gpu
  source_image_family: debian-12
  source_image_project_id: [debian-cloud]

deployment_groups:
- group: workshop
  modules:
  - id: network
    source: modules/network/vpc

  - id: slurm
    source: community/modules/scripts/slurm-install
    settings:
      install_gpu_driver: true

  - id: script
    source: modules/scripts/startup-script
    use: [slurm]

- group: image
  modules:
  - id: bake
    source: modules/packer/custom-image
    kind: packer
    use: [network, script]
    settings:
      machine_type: n2-standard-8
      disk_size: 30
