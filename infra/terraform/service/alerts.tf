resource "google_monitoring_notification_channel" "email" {
  for_each     = var.alert_emails
  display_name = "Clusterplane: ${each.key}"
  type         = "email"
  labels       = { email_address = each.key }
  force_delete = true
}

locals {
  channels = [for channel in google_monitoring_notification_channel.email : channel.name]
}

resource "google_monitoring_alert_policy" "dead_letters" {
  display_name          = "Clusterplane: dead letters"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = "A message could not be handled"

    condition_threshold {
      filter = join(" AND ", [
        "metric.type=\"pubsub.googleapis.com/subscription/num_undelivered_messages\"",
        "resource.type=\"pubsub_subscription\"",
        "resource.label.subscription_id=\"${google_pubsub_subscription.dead_letters.name}\"",
      ])
      comparison      = "COMPARISON_GT"
      threshold_value = 0
      duration        = "0s"
    }
  }

  documentation {
    content = "Read it with `gcloud pubsub subscriptions pull ${google_pubsub_subscription.dead_letters.name}`, mend the cause, and publish it again."
  }
}

resource "google_monitoring_alert_policy" "stuck_requests" {
  display_name          = "Clusterplane: stuck requests"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = "The sweep found a request that is not moving"

    condition_matched_log {
      filter = "resource.type=\"cloud_run_revision\" AND jsonPayload.alert=\"stuck\""
    }
  }

  alert_strategy {
    notification_rate_limit {
      period = "3600s"
    }
  }

  documentation {
    content = "The log entry names the deployment. `clusterplane deployments status NAME` says what it waits for."
  }
}
