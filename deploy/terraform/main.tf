# The project: its APIs, and the service agents that the other files grant roles to.

data "google_project" "this" {
  project_id = var.project_id
}

locals {
  # Most APIs must be enabled in the caller's project, wherever the resource is, and Google does not list which.
  live_read_apis = [for api in local.catalog.read_apis : trimsuffix(api, ".googleapis.com") if var.live_reads]
}

resource "google_project_service" "api" {
  for_each = setunion(local.live_read_apis, [
    "artifactregistry",
    "cloudasset",
    "cloudbuild",
    "cloudfunctions",
    "cloudresourcemanager",
    "cloudscheduler",
    "firestore",
    "iam",
    "logging",
    "monitoring",
    "pubsub",
    "run",
    "secretmanager",
    "storage",
    "workloadidentity",
  ])

  project = var.project_id
  service = "${each.key}.googleapis.com"

  # Something else in the project may have come to rely on it.
  disable_on_destroy = false
}

# Enabling an API does not always create its agent, and a grant to a missing account fails.
resource "google_workload_identity_service_agent" "this" {
  for_each = toset(["cloudasset", "pubsub"])

  parent = "projects/${data.google_project.this.number}/locations/global/serviceProducers/${each.key}.googleapis.com"

  depends_on = [google_project_service.api]
}

locals {
  # Made from the resource, so that each grant waits for its agent.
  agents = {
    for service in keys(google_workload_identity_service_agent.this) :
    service => "serviceAccount:service-${data.google_project.this.number}@gcp-sa-${service}.iam.gserviceaccount.com"
  }

  # By kind, then from the scope to its bare ID.
  scopes = {
    for kind in ["projects", "folders", "organizations"] :
    kind => { for scope in var.scopes : scope => basename(scope) if startswith(scope, "${kind}/") }
  }

  # Generated from internal/catalog by "go test ./deploy -run Catalog -update".
  catalog = jsondecode(file("${path.module}/catalog.json"))
}
