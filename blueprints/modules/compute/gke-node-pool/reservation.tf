locals {
  reserved = var.reservation_affinity.consume_reservation_type == "SPECIFIC_RESERVATION"
  reservations = [
    for reservation in var.reservation_affinity.specific_reservations : {
      project = coalesce(reservation.project, var.project_id)
      name    = reservation.name
    } if reservation.name != null && reservation.name != ""
  ]
}

# A wrong reservation would otherwise show only after the pool has spent its whole timeout.
data "google_compute_reservation" "this" {
  for_each = toset(local.reserved && var.is_reservation_active && length(local.reservations) == 1 ? coalesce(var.zones, []) : [])

  project = local.reservations[0].project
  zone    = each.key
  name    = split("/", local.reservations[0].name)[0]

  lifecycle {
    postcondition {
      condition     = self.specific_reservation_required
      error_message = "Reservation ${self.name} in ${each.key} is open to any VM, so it cannot be named. Use ANY_RESERVATION."
    }
    postcondition {
      # TPU reservations name no machine type.
      condition     = contains(["", var.machine_type], try(self.specific_reservation[0].instance_properties[0].machine_type, ""))
      error_message = "Reservation ${self.name} in ${each.key} is not for ${var.machine_type}."
    }
  }
}
