locals {
  # The code can only run the queries that these files declare.
  declarations = [
    for name in fileset(local.repository, "shared/clusterplane/control/**/queries.json") :
    jsondecode(file("${local.repository}/${name}"))
  ]
  queries = flatten([for declaration in local.declarations : values(declaration.queries)])

  # Ordering by one field needs no index of its own.
  indexes = {
    for query in local.queries :
    join("-", concat([query.collection], query.equal, [query.order, query.descending ? "descending" : "ascending"])) => query...
    if length(query.equal) > 0
  }
}

resource "google_firestore_database" "records" {
  name                              = "clusterplane"
  location_id                       = var.region
  type                              = "FIRESTORE_NATIVE"
  delete_protection_state           = "DELETE_PROTECTION_ENABLED"
  point_in_time_recovery_enablement = "POINT_IN_TIME_RECOVERY_ENABLED"
  depends_on                        = [google_project_service.api]
}

resource "google_firestore_index" "query" {
  for_each   = local.indexes
  database   = google_firestore_database.records.name
  collection = each.value[0].collection

  dynamic "fields" {
    for_each = each.value[0].equal
    content {
      field_path = fields.value
      order      = "ASCENDING"
    }
  }

  fields {
    field_path = each.value[0].order
    order      = each.value[0].descending ? "DESCENDING" : "ASCENDING"
  }
}

resource "google_firestore_field" "expiry" {
  for_each   = merge([for declaration in local.declarations : lookup(declaration, "ttl", {})]...)
  database   = google_firestore_database.records.name
  collection = each.key
  field      = each.value

  ttl_config {}
  index_config {}
}

# A record's JSON text is never queried.
resource "google_firestore_field" "body" {
  for_each   = toset(local.queries[*].collection)
  database   = google_firestore_database.records.name
  collection = each.key
  field      = "body"

  index_config {}
}
