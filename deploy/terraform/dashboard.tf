# One page that follows an event from the topic to a notice.

locals {
  on_events = "resource.type=\"pubsub_subscription\" resource.labels.subscription_id=\"${google_pubsub_subscription.events.name}\""
  on_parked = "resource.type=\"pubsub_subscription\" resource.labels.subscription_id=one_of(${join(", ", [for s in google_pubsub_subscription.parked : jsonencode(s.name)])})"
  on_run    = "resource.type=\"cloud_run_revision\" resource.labels.service_name=\"${google_cloudfunctions2_function.this.name}\""

  platform_charts = [
    {
      title       = "Deliveries a second, by response"
      filter      = "metric.type=\"pubsub.googleapis.com/subscription/push_request_count\" ${local.on_events}"
      aggregation = { perSeriesAligner = "ALIGN_RATE", crossSeriesReducer = "REDUCE_SUM", groupByFields = ["metric.label.\"response_class\""] }
    },
    {
      title       = "Age of the oldest waiting event"
      filter      = "metric.type=\"pubsub.googleapis.com/subscription/oldest_unacked_message_age\" ${local.on_events}"
      aggregation = { perSeriesAligner = "ALIGN_MAX" }
    },
    {
      title       = "Dead letters and rejected messages"
      filter      = "metric.type=\"pubsub.googleapis.com/subscription/num_undelivered_messages\" ${local.on_parked}"
      aggregation = { perSeriesAligner = "ALIGN_MAX" }
    },
    {
      title       = "Time to handle an event, 99th percentile"
      filter      = "metric.type=\"run.googleapis.com/request_latencies\" ${local.on_run}"
      aggregation = { perSeriesAligner = "ALIGN_DELTA", crossSeriesReducer = "REDUCE_PERCENTILE_99" }
    },
    {
      title       = "Memory in use, 99th percentile"
      filter      = "metric.type=\"run.googleapis.com/container/memory/utilizations\" ${local.on_run}"
      aggregation = { perSeriesAligner = "ALIGN_DELTA", crossSeriesReducer = "REDUCE_PERCENTILE_99" }
    },
  ]

  notice_charts = [for percentile in [50, 99] : {
    title       = "Time from change to notice, ${percentile}th percentile, by source"
    filter      = "metric.type=\"logging.googleapis.com/user/${google_logging_metric.time_to_notice.name}\" ${local.on_run}"
    aggregation = { perSeriesAligner = "ALIGN_DELTA", crossSeriesReducer = "REDUCE_PERCENTILE_${percentile}", groupByFields = ["metric.label.\"source\""] }
  }]

  tick_charts = [
    { title = "Ticks in 10 minutes", promql = local.ticks_in_10m },
    { title = "Findings opened by ticks in 5 minutes", promql = local.tick_totals.opened },
    { title = "Notices sent by ticks in 5 minutes", promql = local.tick_totals.sent },
    { title = "Unsent notices", promql = local.tick_means.unsent },
    { title = "Age of the oldest unsent notice, in seconds", promql = local.tick_means.oldest_unsent_seconds },
  ]

  charts = concat(
    [for c in local.notice_charts : {
      title = c.title
      query = { timeSeriesFilter = { filter = c.filter, aggregation = merge(c.aggregation, { alignmentPeriod = "3600s" }) } }
    }],
    [for c in local.platform_charts : {
      title = c.title
      query = { timeSeriesFilter = { filter = c.filter, aggregation = merge(c.aggregation, { alignmentPeriod = "60s" }) } }
    }],
    [for c in local.tick_charts : { title = c.title, query = { prometheusQuery = c.promql } }],
  )
}

resource "google_monitoring_dashboard" "this" {
  project = var.project_id

  dashboard_json = jsonencode({
    displayName = var.name
    gridLayout = {
      columns = "2"
      widgets = [for chart in local.charts : {
        title   = chart.title
        xyChart = { dataSets = [{ timeSeriesQuery = chart.query, plotType = "LINE", targetAxis = "Y1" }] }
      }]
    }
  })
}
