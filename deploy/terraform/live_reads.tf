# The optional role with which the function reads a resource from its own API.
#
# A custom role belongs to a project or an organization, so a folder's is made in its organization.

locals {
  read_live = { for kind, scopes in local.scopes : kind => var.live_reads ? scopes : {} }

  read_role = {
    id    = "${replace(var.name, "-", "_")}_live_reads"
    title = "Drift Sentinel: live reads"
  }
}

data "google_folder" "read_live" {
  for_each = local.read_live.folders

  folder              = each.key
  lookup_organization = true
}

resource "google_project_iam_custom_role" "live_reads" {
  for_each = local.read_live.projects

  project     = each.value
  role_id     = local.read_role.id
  title       = local.read_role.title
  permissions = local.catalog.read_permissions

  depends_on = [google_project_service.api]
}

resource "google_organization_iam_custom_role" "live_reads" {
  for_each = merge(local.read_live.organizations, local.read_live.folders)

  org_id      = try(basename(data.google_folder.read_live[each.key].organization), each.value)
  role_id     = "${local.read_role.id}_${each.value}"
  title       = local.read_role.title
  permissions = local.catalog.read_permissions

  depends_on = [google_project_service.api]
}

resource "google_project_iam_member" "runtime_reads_live" {
  for_each = local.read_live.projects

  project = each.value
  role    = google_project_iam_custom_role.live_reads[each.key].name
  member  = google_service_account.runtime.member
}

resource "google_folder_iam_member" "runtime_reads_live" {
  for_each = local.read_live.folders

  folder = each.key
  role   = google_organization_iam_custom_role.live_reads[each.key].name
  member = google_service_account.runtime.member
}

resource "google_organization_iam_member" "runtime_reads_live" {
  for_each = local.read_live.organizations

  org_id = each.value
  role   = google_organization_iam_custom_role.live_reads[each.key].name
  member = google_service_account.runtime.member
}
