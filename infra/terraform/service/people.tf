# Each public name is a topic and an HTTP function, and is granted on its own.

locals {
  callers = merge([
    for name, members in var.members : { for member in members : "${name} ${member}" => { name = name, member = member } }
  ]...)
}

resource "google_cloud_run_v2_service_iam_member" "caller" {
  for_each = local.callers
  location = var.region
  name     = google_cloudfunctions2_function.function[each.value.name].name
  role     = "roles/run.invoker"
  member   = each.value.member
}

# A caller first asks for the function's address.
resource "google_cloudfunctions2_function_iam_member" "caller" {
  for_each       = local.callers
  location       = var.region
  cloud_function = google_cloudfunctions2_function.function[each.value.name].name
  role           = "roles/cloudfunctions.viewer"
  member         = each.value.member
}

resource "google_pubsub_topic_iam_member" "caller" {
  for_each = local.callers
  topic    = google_pubsub_topic.topic[each.value.name].name
  role     = "roles/pubsub.publisher"
  member   = each.value.member
}

resource "google_storage_bucket_iam_member" "uploads" {
  for_each = var.members["clusterplane-deployments"]
  bucket   = var.buckets["blueprints"]
  role     = "roles/storage.objectUser"
  member   = each.key
}

# An object anywhere else in the bucket would be deployed.
resource "google_storage_bucket_iam_member" "build_contexts" {
  for_each = var.members["clusterplane-jobs"]
  bucket   = var.buckets["blueprints"]
  role     = "roles/storage.objectCreator"
  member   = each.key

  condition {
    title      = "drafts"
    expression = "resource.name.startsWith('projects/_/buckets/${var.buckets["blueprints"]}/objects/_drafts/')"
  }
}
