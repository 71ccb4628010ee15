# One Cloud Asset feed for each scope.
#
# The feeds have no condition. A CEL error drops an event silently, labels sit at different paths in
# different types, and the events that a filter would discard are the ones that repair a lost one.

locals {
  asset_types = sort(setsubtract(
    setunion(coalesce(var.asset_types.only, toset(local.catalog.asset_types)), var.asset_types.include),
    var.asset_types.exclude,
  ))

  feeds = sort([
    for feed in concat(
      values(google_cloud_asset_project_feed.this),
      values(google_cloud_asset_folder_feed.this),
      values(google_cloud_asset_organization_feed.this),
    ) : feed.name
  ])
}

# Google does not grant an agent its role when the agent is created on request, as in main.tf.
resource "google_project_iam_member" "asset_agent" {
  project = var.project_id
  role    = "roles/cloudasset.serviceAgent"
  member  = local.agents.cloudasset
}

# A feed publishes as the agent of its billing project, whatever it watches.
resource "google_pubsub_topic_iam_member" "feed_publishes" {
  project = var.project_id
  topic   = google_pubsub_topic.events.name
  role    = "roles/pubsub.publisher"
  member  = local.agents.cloudasset
}

resource "google_cloud_asset_project_feed" "this" {
  for_each = local.scopes.projects

  project         = each.value
  billing_project = var.project_id
  feed_id         = var.name
  content_type    = "RESOURCE"
  asset_types     = local.asset_types

  feed_output_config {
    pubsub_destination {
      topic = google_pubsub_topic.events.id
    }
  }

  depends_on = [
    google_project_iam_member.asset_agent,
    google_pubsub_topic_iam_member.feed_publishes,
    google_pubsub_subscription.events,
  ]
}

resource "google_cloud_asset_folder_feed" "this" {
  for_each = local.scopes.folders

  folder          = each.value
  billing_project = var.project_id
  feed_id         = var.name
  content_type    = "RESOURCE"
  asset_types     = local.asset_types

  feed_output_config {
    pubsub_destination {
      topic = google_pubsub_topic.events.id
    }
  }

  depends_on = [
    google_project_iam_member.asset_agent,
    google_pubsub_topic_iam_member.feed_publishes,
    google_pubsub_subscription.events,
  ]
}

resource "google_cloud_asset_organization_feed" "this" {
  for_each = local.scopes.organizations

  org_id          = each.value
  billing_project = var.project_id
  feed_id         = var.name
  content_type    = "RESOURCE"
  asset_types     = local.asset_types

  feed_output_config {
    pubsub_destination {
      topic = google_pubsub_topic.events.id
    }
  }

  depends_on = [
    google_project_iam_member.asset_agent,
    google_pubsub_topic_iam_member.feed_publishes,
    google_pubsub_subscription.events,
  ]
}
