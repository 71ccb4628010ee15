# The audit sinks. A feed message names no actor; the audit entry for the same change does.

locals {
  audited = { for kind, scopes in local.scopes : kind => var.audit_logs || var.live_reads ? scopes : {} }

  sink_destination = "pubsub.googleapis.com/${google_pubsub_topic.events.id}"
}

resource "google_logging_project_sink" "audit" {
  for_each = local.audited.projects

  project                = each.value
  name                   = var.name
  destination            = local.sink_destination
  filter                 = local.catalog.audit_filter
  unique_writer_identity = true
}

resource "google_logging_folder_sink" "audit" {
  for_each = local.audited.folders

  folder           = each.value
  name             = var.name
  destination      = local.sink_destination
  filter           = local.catalog.audit_filter
  include_children = true
}

resource "google_logging_organization_sink" "audit" {
  for_each = local.audited.organizations

  org_id           = each.value
  name             = var.name
  destination      = local.sink_destination
  filter           = local.catalog.audit_filter
  include_children = true
}

resource "google_pubsub_topic_iam_member" "sink_publishes" {
  for_each = merge(
    google_logging_project_sink.audit,
    google_logging_folder_sink.audit,
    google_logging_organization_sink.audit,
  )

  project = var.project_id
  topic   = google_pubsub_topic.events.name
  role    = "roles/pubsub.publisher"
  member  = each.value.writer_identity
}
