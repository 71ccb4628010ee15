# The function's source, and what Cloud Build needs to turn it into an image.

locals {
  repository_root = "${path.module}/../.."

  # Packages that the function does not import. One missing from here costs only a needless redeploy.
  unused_packages = ["adapter/emulator", "cli", "parse/iac/tfcode", "store/sqlite", "support/sorter", "support/version", "testkit", "usecase/check"]

  # Named, not excluded, so that nothing else in a checkout is uploaded or causes a redeploy.
  source_files = [
    for name in setunion(
      fileset(local.repository_root, "{go.mod,go.sum,*.go}"),
      [for name in fileset("${local.repository_root}/internal", "**/*.{go,sql,tsv}") : "internal/${name}"],
    ) : name if !can(regex("_test\\.go$|/testdata/|^internal/(${join("|", local.unused_packages)})/", name))
  ]
}

data "archive_file" "source" {
  type        = "zip"
  output_path = "${path.root}/.terraform/${var.name}-source.zip"

  dynamic "source" {
    for_each = local.source_files

    content {
      filename = source.value
      content  = file("${local.repository_root}/${source.value}")
    }
  }
}

resource "google_storage_bucket" "source" {
  project  = var.project_id
  name     = "${var.name}-source-${data.google_project.this.number}"
  location = var.region
  labels   = var.labels

  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  depends_on = [google_project_service.api]
}

resource "google_storage_bucket_object" "source" {
  bucket = google_storage_bucket.source.name
  # A new name is what makes the function rebuild.
  name   = "${data.archive_file.source.output_sha256}.zip"
  source = data.archive_file.source.output_path
}

# With a repository of its own, the build cannot overwrite another function's image.
resource "google_artifact_registry_repository" "images" {
  project       = var.project_id
  location      = var.region
  repository_id = var.name
  description   = "Images of the Drift Sentinel function"
  format        = "DOCKER"
  labels        = var.labels

  cleanup_policies {
    id     = "delete-old"
    action = "DELETE"

    condition {
      older_than = "2592000s"
    }
  }

  cleanup_policies {
    id     = "keep-newest"
    action = "KEEP"

    most_recent_versions {
      keep_count = 3
    }
  }

  depends_on = [google_project_service.api]
}
