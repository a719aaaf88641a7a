"""The deployment folder, and running Terraform and Packer in it."""
