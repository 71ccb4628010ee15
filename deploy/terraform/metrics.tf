# Metrics made from the lines that each tick and each notice log.

locals {
  function_log = join(" AND ", [
    "resource.type=\"cloud_run_revision\"",
    "resource.labels.service_name=\"${google_cloudfunctions2_function.this.name}\"",
  ])
  tick_filter = "${local.function_log} AND jsonPayload.message=\"tick\""

  # Without hyphens, so that PromQL can spell the names.
  metric_prefix = replace(var.name, "-", "_")

  # The PromQL selectors of each field's sum over ticks, and of the number of ticks.
  tick_metrics = {
    for field, metric in google_logging_metric.tick : field => {
      for part in ["sum", "count"] :
      part => "logging_googleapis_com:user_${metric.name}_${part}{monitored_resource=\"cloud_run_revision\"}"
    }
  }
}

# A metric that takes its value from a log field has to be a distribution. Only its sum and count
# are used, so one bound will do.
resource "google_logging_metric" "tick" {
  for_each = {
    opened                = { unit = "1", description = "Findings that a tick opened" }
    sent                  = { unit = "1", description = "Notices that a tick sent" }
    unsent                = { unit = "1", description = "Notices still waiting after a tick" }
    oldest_unsent_seconds = { unit = "s", description = "Age of the oldest notice still waiting after a tick" }
  }

  project         = var.project_id
  name            = "${local.metric_prefix}_${each.key}"
  description     = each.value.description
  filter          = local.tick_filter
  value_extractor = "EXTRACT(jsonPayload.${each.key})"

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "DISTRIBUTION"
    unit        = each.value.unit
  }

  bucket_options {
    explicit_buckets {
      bounds = [1]
    }
  }
}

resource "google_logging_metric" "time_to_notice" {
  project          = var.project_id
  name             = "${local.metric_prefix}_time_to_notice"
  description      = "Time from a change to its notice, by the source that showed the change"
  filter           = "${local.function_log} AND jsonPayload.message=\"change noticed\""
  value_extractor  = "EXTRACT(jsonPayload.seconds)"
  label_extractors = { source = "EXTRACT(jsonPayload.source)" }

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "DISTRIBUTION"
    unit        = "s"

    labels {
      key = "source"
    }
  }

  # From a second to a day and a half.
  bucket_options {
    exponential_buckets {
      num_finite_buckets = 17
      growth_factor      = 2
      scale              = 1
    }
  }
}

locals {
  # PromQL for the alerts and the dashboard. Counting from zero makes "never ticked" a value too.
  ticks_in_10m = "(sum(increase(${local.tick_metrics.sent.count}[10m])) or vector(0))"
  tick_totals  = { for field, m in local.tick_metrics : field => "sum(increase(${m.sum}[5m]))" }
  tick_means   = { for field, m in local.tick_metrics : field => "${local.tick_totals[field]} / sum(increase(${m.count}[5m]))" }
}
