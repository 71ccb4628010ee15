# The database, and how each field of its documents is indexed.

locals {
  # A Go test holds this file to the requests that the store really makes. Each query uses one
  # field, so none needs a composite index.
  schema = jsondecode(file("${path.module}/firestore.json"))
}

resource "google_firestore_database" "this" {
  project          = var.project_id
  name             = coalesce(var.database.name, var.name)
  location_id      = coalesce(var.database.location, var.region)
  type             = "FIRESTORE_NATIVE"
  database_edition = "STANDARD"

  point_in_time_recovery_enablement = var.database.point_in_time_recovery ? "POINT_IN_TIME_RECOVERY_ENABLED" : "POINT_IN_TIME_RECOVERY_DISABLED"

  delete_protection_state = var.database.deletion_protection ? "DELETE_PROTECTION_ENABLED" : "DELETE_PROTECTION_DISABLED"
  deletion_policy         = var.database.deletion_protection ? "ABANDON" : "DELETE"

  depends_on = [google_project_service.api]
}

resource "google_firestore_backup_schedule" "daily" {
  count = var.database.backup_days > 0 ? 1 : 0

  project   = var.project_id
  database  = google_firestore_database.this.name
  retention = "${var.database.backup_days * 24 * 60 * 60}s"

  daily_recurrence {}
}

# Firestore indexes every field unless told otherwise, which costs storage and slows writes, so "*"
# exempts each field that has no settings of its own. "expires" has a TTL but no index: an index on
# a rising timestamp limits a collection to 500 writes a second.
#
# Destroying one of these clears its indexes and its TTL, so their addresses must not change.
resource "google_firestore_field" "this" {
  for_each = {
    for pair in setproduct(local.schema.collections, keys(local.schema.indexes)) :
    join(".", pair) => { collection = pair[0], field = pair[1] }
  }

  project    = var.project_id
  database   = google_firestore_database.this.name
  collection = each.value.collection
  field      = each.value.field

  # With no indexes, this is an exemption.
  index_config {
    dynamic "indexes" {
      for_each = local.schema.indexes[each.value.field]

      content {
        order        = try(indexes.value.order, null)
        array_config = try(indexes.value.array_config, null)
      }
    }
  }

  dynamic "ttl_config" {
    for_each = each.value.field == local.schema.ttl ? [true] : []

    content {}
  }

  # A TTL takes ten minutes or more to enable even in an empty database, and longer with data. The
  # provider's default is 20 minutes.
  timeouts {
    create = "2h"
    update = "2h"
    delete = "2h"
  }
}
