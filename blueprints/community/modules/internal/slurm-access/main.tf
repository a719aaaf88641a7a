data "google_compute_default_service_account" "default" {
  project = var.names.project
}

locals {
  members = [
    for account in var.accounts : "serviceAccount:${coalesce(account, data.google_compute_default_service_account.default.email)}"
  ]
}

# A binding owns only the members under its own condition, so it leaves every other grant alone.
resource "google_storage_bucket_iam_binding" "configuration" {
  bucket  = var.names.bucket
  role    = "roles/storage.objectViewer"
  members = local.members

  condition {
    title      = "${var.names.id}-${var.title}"
    expression = "resource.name.startsWith(\"projects/_/buckets/${var.names.bucket}/objects/${var.names.folder}/\")"
  }
}

resource "google_secret_manager_secret_iam_binding" "key" {
  project   = var.names.project
  secret_id = var.names.id
  role      = "roles/secretmanager.secretAccessor"
  members   = local.members

  condition {
    title      = var.title
    expression = "resource.service == \"secretmanager.googleapis.com\""
  }
}
