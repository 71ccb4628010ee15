package deploy

import "testing"

const (
	topics   = "projects/demo-sentinel/topics/drift-sentinel-"
	function = "google_cloudfunctions2_function.this"
)

func TestEventsAreRetriedThenKept(t *testing.T) {
	eachExample(t, func(t *testing.T, d *deployment) {
		d.one(t, "google_pubsub_subscription.events").expect(t, map[string]any{
			"topic":                                    topics + "events",
			"ack_deadline_seconds":                     600,
			"retry_policy.minimum_backoff":             "10s",
			"retry_policy.maximum_backoff":             "600s",
			"dead_letter_policy.dead_letter_topic":     topics + "dead-letters",
			"dead_letter_policy.max_delivery_attempts": 30,
		})
		for _, parked := range []string{"dead-letters", "rejected"} {
			d.one(t, `google_pubsub_subscription.parked["`+parked+`"]`).expect(t, map[string]any{
				"topic":                      topics + parked,
				"push_config.push_endpoint":  nil,
				"message_retention_duration": "2678400s",
			})
		}
		for _, subscription := range d.all(t, "google_pubsub_subscription") {
			// No block at all would mean expiry after 31 days.
			subscription.expect(t, map[string]any{"expiration_policy.ttl": ""})
		}
	})
}

func TestFunctionTakesAuthenticatedPushes(t *testing.T) {
	eachExample(t, func(t *testing.T, d *deployment) {
		f := d.one(t, function)
		f.expect(t, map[string]any{
			"build_config.runtime":                            "go126",
			"build_config.service_account":                    "projects/demo-sentinel/serviceAccounts/" + account("build"),
			"event_trigger.event_type":                        nil,
			"service_config.service_account_email":            account("runtime"),
			"service_config.ingress_settings":                 "ALLOW_INTERNAL_ONLY",
			"service_config.timeout_seconds":                  540,
			"service_config.max_instance_request_concurrency": 80,
			"service_config.available_cpu":                    1,
		})
		d.one(t, "google_pubsub_subscription.events").expect(t, map[string]any{
			"push_config.push_endpoint":                    f.value("service_config.uri"),
			"push_config.oidc_token.audience":              f.value("service_config.uri"),
			"push_config.oidc_token.service_account_email": account("push"),
		})
	})
}

func TestEverySourceReachesTheEventsTopic(t *testing.T) {
	eachExample(t, func(t *testing.T, d *deployment) {
		for _, feed := range d.all(t, "_feed") {
			feed.expect(t, map[string]any{
				"feed_output_config.pubsub_destination.topic": topics + "events",
				"content_type":         "RESOURCE",
				"condition.expression": nil,
				"billing_project":      "demo-sentinel",
			})
		}
		for _, job := range d.all(t, "google_cloud_scheduler_job") {
			job.expect(t, map[string]any{"pubsub_target.topic_name": topics + "events"})
		}
		for _, notification := range d.all(t, "google_storage_notification") {
			notification.expect(t, map[string]any{"topic": topics + "events"})
		}
		for _, sink := range d.all(t, "_sink") {
			sink.expect(t, map[string]any{"destination": "pubsub.googleapis.com/" + topics + "events", "filter": auditFilter()})
		}
	})
}
