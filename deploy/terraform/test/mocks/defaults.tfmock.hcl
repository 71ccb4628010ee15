# Values that Google would choose, in the shapes that the provider validates and the function parses.

mock_data "google_project" {
  defaults = { number = "123456789012" }
}

mock_data "google_folder" {
  defaults = { organization = "organizations/444" }
}

mock_data "google_storage_project_service_account" {
  defaults = { member = "serviceAccount:service-210987654321@gs-project-accounts.iam.gserviceaccount.com" }
}

mock_resource "google_cloudfunctions2_function" {
  defaults = {
    service_config = {
      service = "projects/demo-sentinel/locations/us-central1/services/drift-sentinel"
      uri     = "https://drift-sentinel.invalid"
    }
  }
}

mock_resource "google_cloud_asset_project_feed" {
  defaults = { name = "projects/123456789012/feeds/drift-sentinel" }
}

mock_resource "google_cloud_asset_folder_feed" {
  defaults = { name = "folders/222/feeds/drift-sentinel" }
}

mock_resource "google_cloud_asset_organization_feed" {
  defaults = { name = "organizations/333/feeds/drift-sentinel" }
}

mock_resource "google_logging_project_sink" {
  defaults = { writer_identity = "serviceAccount:service-123456789012@gcp-sa-logging.iam.gserviceaccount.com" }
}

mock_resource "google_logging_folder_sink" {
  defaults = { writer_identity = "serviceAccount:service-folder-222@gcp-sa-logging.iam.gserviceaccount.com" }
}

mock_resource "google_logging_organization_sink" {
  defaults = { writer_identity = "serviceAccount:service-org-333@gcp-sa-logging.iam.gserviceaccount.com" }
}

mock_resource "google_service_account" {
  defaults = {
    name   = "projects/demo-sentinel/serviceAccounts/mocked@demo-sentinel.iam.gserviceaccount.com"
    member = "serviceAccount:mocked@demo-sentinel.iam.gserviceaccount.com"
  }
}
