# The control plane's own accounts, and what each may do in its project.

locals {
  starts_builds = concat(["roles/cloudbuild.builds.editor"], var.builder.pool == "" ? [] : ["roles/cloudbuild.workerPoolUser"])

  accounts = {
    control = {
      purpose = "Runs the functions for uploads, deployments, build events and the sweep."
      roles   = concat(local.starts_builds, ["roles/datastore.user"])
      buckets = { blueprints = "roles/storage.objectViewer", artifacts = "roles/storage.objectUser" }
    }
    jobs = {
      purpose = "Runs the functions for jobs."
      roles   = concat(local.starts_builds, ["roles/datastore.user"])
      buckets = { blueprints = "roles/storage.objectViewer" }
    }
    builder = {
      purpose      = "Runs Terraform and Packer."
      roles        = ["roles/logging.logWriter"]
      buckets      = { artifacts = "roles/storage.objectUser", state = "roles/storage.objectUser", blueprints = "roles/storage.objectViewer" }
      repositories = { own = "roles/artifactregistry.reader", jobs = "roles/artifactregistry.writer" }
    }
    images = {
      purpose      = "Builds images for jobs."
      roles        = ["roles/logging.logWriter"]
      buckets      = { blueprints = "roles/storage.objectViewer" }
      repositories = { own = "roles/artifactregistry.reader", jobs = "roles/artifactregistry.writer" }
    }
    trigger = {
      purpose = "Delivers events and the schedule to the functions."
      roles   = ["roles/eventarc.eventReceiver"]
      buckets = {}
    }
    packager = {
      purpose      = "Builds the functions when they are installed."
      roles        = ["roles/logging.logWriter"]
      buckets      = {}
      repositories = { own = "roles/artifactregistry.writer" }
    }
  }
}

resource "google_service_account" "account" {
  for_each    = local.accounts
  account_id  = "clusterplane-${each.key}"
  description = each.value.purpose
}

resource "google_project_iam_member" "home" {
  for_each = merge([
    for name, account in local.accounts : { for role in account.roles : "${name} ${role}" => { account = name, role = role } }
  ]...)
  project = var.project_id
  role    = each.value.role
  member  = google_service_account.account[each.value.account].member
}

resource "google_storage_bucket_iam_member" "grant" {
  for_each = merge([
    for name, account in local.accounts :
    { for bucket, role in account.buckets : "${name} ${bucket}" => { account = name, bucket = bucket, role = role } }
  ]...)
  bucket = var.buckets[each.value.bucket]
  role   = each.value.role
  member = google_service_account.account[each.value.account].member
}

# The rest of this bucket holds what the builder runs, so the jobs side gets only the results of image builds.
resource "google_storage_bucket_iam_member" "image_results" {
  for_each = { images = "roles/storage.objectCreator", jobs = "roles/storage.objectViewer" }
  bucket   = var.buckets["artifacts"]
  role     = each.value
  member   = google_service_account.account[each.key].member

  condition {
    title      = "image-results"
    expression = "resource.name.startsWith('projects/_/buckets/${var.buckets["artifacts"]}/objects/images/')"
  }
}

resource "google_artifact_registry_repository_iam_member" "grant" {
  for_each = merge([
    for name, account in local.accounts :
    { for which, role in try(account.repositories, {}) : "${name} ${which}" => { account = name, which = which, role = role } }
  ]...)
  location   = var.region
  repository = var.repositories[each.value.which]
  role       = each.value.role
  member     = google_service_account.account[each.value.account].member
}

resource "google_service_account_iam_member" "builds_as" {
  for_each           = local.builds_as
  service_account_id = google_service_account.account[each.value].name
  role               = "roles/iam.serviceAccountUser"
  member             = google_service_account.account[each.key].member
}

resource "google_pubsub_topic_iam_member" "publishes_events" {
  for_each = local.builds_as
  topic    = google_pubsub_topic.topic["clusterplane-events"].name
  role     = "roles/pubsub.publisher"
  member   = google_service_account.account[each.key].member
}

resource "google_cloud_run_v2_service_iam_member" "trigger" {
  for_each = merge(local.triggered_by.bucket, local.triggered_by.schedule, local.triggered_by.topic)
  location = var.region
  name     = google_cloudfunctions2_function.function[each.key].name
  role     = "roles/run.invoker"
  member   = google_service_account.account["trigger"].member
}

# Cloud Functions copies the archive into a bucket of its own, and builds from there.
resource "google_project_iam_member" "packager_reads_source" {
  project = var.project_id
  role    = "roles/storage.objectViewer"
  member  = google_service_account.account["packager"].member

  condition {
    title      = "function-sources"
    expression = "resource.name.startsWith('projects/_/buckets/gcf-v2-')"
  }
}

data "google_storage_project_service_account" "agent" {}

resource "google_project_iam_member" "storage_publishes" {
  project = var.project_id
  role    = "roles/pubsub.publisher"
  member  = data.google_storage_project_service_account.agent.member
}
