output "generated_files" {
  description = "The job file's text, by its name."
  value       = { (local.file_name) = join("---\n", [for object in [local.service, local.job] : yamlencode(object) if object.kind == "Job" || var.node_count > 1]) }
}

output "instructions" {
  description = "How to run the job."
  value       = "Job ${local.name} is in ${local.file_name}, in this group's folder. To run it:\n  kubectl create -f ${local.file_name}"
}
