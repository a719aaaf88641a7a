output "instructions" {
  description = "How to log in to the login nodes and the controller."
  value = join("\n", [
    for vm in concat(module.cluster.logins, [module.cluster.controller]) :
    "gcloud compute ssh ${vm.name} --zone ${vm.zone} --project ${var.project_id}"
  ])
}

output "munge_deprecation_warning" {
  description = "A note, if the cluster uses munge."
  value       = var.enable_slurm_auth ? null : "This cluster authenticates with munge. With Slurm 23.11 or later, enable_slurm_auth does without it."
}

output "slurm_bucket" {
  description = "The bucket, as a list of one object; empty if it was not created here."
  value       = module.cluster.bucket
}

output "slurm_bucket_dir" {
  description = "Folder that holds the cluster's configuration."
  value       = module.names.folder
}

output "slurm_bucket_name" {
  description = "Name of the bucket."
  value       = module.names.bucket
}

output "slurm_bucket_path" {
  description = "Address of that folder."
  value       = "gs://${module.names.bucket}/${module.names.folder}"
}

output "slurm_cluster_name" {
  description = "Name of the cluster."
  value       = module.names.cluster
}

output "slurm_controller_instance" {
  description = "Name, zone, links and addresses of the controller."
  value       = module.cluster.controller
}

output "slurm_login_instances" {
  description = "The same for each login node."
  value       = module.cluster.logins
}
