# Ephemeral and write-only, so the key is in neither the plan nor the state.
ephemeral "random_password" "key" {
  length  = 128
  special = false
}

resource "google_secret_manager_secret" "key" {
  project   = var.names.project
  secret_id = var.names.id
  labels    = local.labels

  replication {
    user_managed {
      replicas {
        location = local.region
      }
    }
  }
}

resource "google_secret_manager_secret_version" "key" {
  secret                 = google_secret_manager_secret.key.id
  secret_data_wo         = ephemeral.random_password.key.result
  secret_data_wo_version = 1
}

module "access" {
  source = "../slurm-access"

  # The same names, read from the resources so that the bindings wait for them.
  names = merge(var.names, { id = google_secret_manager_secret.key.secret_id, bucket = local.bucket })
  title = "cluster"
  accounts = [
    for machine in concat([local.machine], var.nodesets[*].machine, var.logins[*].machine) : machine.service_account_email
  ]
}
