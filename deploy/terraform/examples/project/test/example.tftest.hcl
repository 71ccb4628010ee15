mock_provider "google" {
  source = "../../test/mocks"
}

# Skips the real wait. A mock provider would not reach it, since this root does not require "time".
override_resource {
  target = module.drift_sentinel.time_sleep.build_grants
}

variables {
  project_id    = "demo-sentinel"
  state_buckets = ["demo-state"]
}

run "deploys" {
  assert {
    condition     = output.environment == <<-EOT
      export DRIFT_STORE='firestore://demo-sentinel/drift-sentinel'
      export DRIFT_GRACE='5m'
      export DRIFT_EVENT_TOPIC='projects/demo-sentinel/topics/drift-sentinel-events'
      export DRIFT_SUBSCRIPTION='projects/demo-sentinel/subscriptions/drift-sentinel-events'
      export DRIFT_FEEDS='projects/123456789012/feeds/drift-sentinel'
      export DRIFT_NOTICE_TOPIC='projects/demo-sentinel/topics/drift-sentinel-notices'
      export DRIFT_REJECT_TOPIC='projects/demo-sentinel/topics/drift-sentinel-rejected'
    EOT
    error_message = "The environment must hold everything that doctor reads."
  }
}
