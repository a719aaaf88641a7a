# This module holds what must outlive the control plane. Whatever runs is in ./service.

locals {
  repository = "${path.module}/../.."
  manifest   = jsondecode(file("${local.repository}/functions/functions.json"))

  apis = [
    "artifactregistry", "cloudbuild", "cloudfunctions", "cloudquotas", "cloudresourcemanager", "cloudscheduler",
    "compute", "container", "eventarc", "file", "firestore", "iam", "iamcredentials", "logging", "monitoring",
    "pubsub", "run", "secretmanager", "servicenetworking", "serviceusage", "storage",
  ]
}

resource "google_project_service" "api" {
  for_each           = toset(local.apis)
  service            = "${each.key}.googleapis.com"
  disable_on_destroy = false
}

# cloudbuild.yaml applies this first, to have somewhere to push the builder's image.
resource "google_artifact_registry_repository" "images" {
  repository_id = "clusterplane"
  location      = var.region
  format        = "DOCKER"
  description   = "Clusterplane's builder and functions."
  depends_on    = [google_project_service.api]
}

# Apart from the other, so that whoever builds a job's image cannot replace the builder's.
resource "google_artifact_registry_repository" "jobs" {
  repository_id = "clusterplane-jobs"
  location      = var.region
  format        = "DOCKER"
  description   = "Images built for jobs."
  depends_on    = [google_project_service.api]
}

module "service" {
  source = "./service"
  count  = var.enabled ? 1 : 0

  project_id = var.project_id
  region     = var.region
  functions  = { for function in local.manifest.functions : function.name => function }
  topics     = local.manifest.topics
  buckets    = { for role, bucket in google_storage_bucket.bucket : role => bucket.name }
  database   = google_firestore_database.records.name
  archive    = var.function_archive

  repositories = {
    own  = google_artifact_registry_repository.images.repository_id
    jobs = google_artifact_registry_repository.jobs.repository_id
  }

  builder = {
    image           = var.builder_image
    pool            = var.builder_pool
    environment     = var.builder_environment
    roles           = var.builder_roles
    grantable_roles = var.grantable_roles
  }
  managed_projects = length(var.managed_projects) > 0 ? var.managed_projects : [var.project_id]
  members          = { clusterplane-deployments = var.deployers, clusterplane-jobs = var.job_submitters }
  alert_emails     = var.alert_emails

  depends_on = [google_project_service.api, google_firestore_index.query]
}
