output "persistent_volume_claims" {
  description = "The claim and where jobs mount it, for gke-job-template."
  value = {
    name          = local.claim_name
    namespace     = var.namespace
    mount_path    = local.storage.local_mount
    mount_options = local.storage.mount_options
    storage_type  = local.storage_type
  }
  depends_on = [module.volume]

  precondition {
    condition     = local.storage_type != "lustre" || local.instance != null
    error_message = "A Lustre volume needs lustre_id."
  }
  precondition {
    condition     = local.is_bucket || var.gcsfuse_storage_class_name == null
    error_message = "gcsfuse_storage_class_name is only for buckets."
  }
}

output "pvc_name" {
  description = "The claim's name."
  value       = local.claim_name
  depends_on  = [module.volume]
}
