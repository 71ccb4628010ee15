# Mistakes that must stop a plan, before anything is half made.

mock_provider "google" {
  source = "./test/mocks"
}

mock_provider "time" {}

variables {
  project_id = "demo-sentinel"
  scopes     = ["projects/demo-shop"]
}

run "no_scope" {
  command = plan
  variables {
    scopes = []
  }
  expect_failures = [var.scopes]
}

run "bare_project_as_scope" {
  command = plan
  variables {
    scopes = ["demo-shop"]
  }
  expect_failures = [var.scopes]
}

run "organization_by_domain" {
  command = plan
  variables {
    scopes = ["organizations/example.com"]
  }
  expect_failures = [var.scopes]
}

run "name_too_long_for_an_account" {
  command = plan
  variables {
    name = "drift-sentinel-production"
  }
  expect_failures = [var.name]
}

run "bucket_as_url" {
  command = plan
  variables {
    state_buckets = { "gs://demo-state" = {} }
  }
  expect_failures = [var.state_buckets]
}

run "bucket_without_prefixes" {
  command = plan
  variables {
    state_buckets = { demo-state = { prefixes = [] } }
  }
  expect_failures = [var.state_buckets]
}

run "misspelled_asset_type" {
  command = plan
  variables {
    asset_types = { exclude = ["storage.googleapis.com/Buckets"] }
  }
  expect_failures = [var.asset_types]
}

run "no_asset_type_left" {
  command = plan
  variables {
    asset_types = { only = [] }
  }
  expect_failures = [var.asset_types]
}

run "a_former_name" {
  command = plan
  variables {
    asset_types = { include = ["networking.k8s.io/Networkpolicy"] }
  }
  expect_failures = [var.asset_types]
}

run "path_as_policy" {
  command = plan
  variables {
    policy = "policy.yaml"
  }
  expect_failures = [var.policy]
}

run "policy_too_large_for_a_variable" {
  command = plan
  variables {
    policy = "strict: true\n${format("#%32000s", "")}\n"
  }
  expect_failures = [var.policy]
}

run "policy_needs_a_secret" {
  command = plan
  variables {
    policy = "destinations: { pager: { webhook_env: PAGER_URL } }"
  }
  expect_failures = [google_cloudfunctions2_function.this]
}

run "policy_needs_the_slack_token" {
  command = plan
  variables {
    policy = "destinations: { team: { slack_channel: team } }"
  }
  expect_failures = [google_cloudfunctions2_function.this]
}

run "grace_without_unit" {
  command = plan
  variables {
    grace = "5"
  }
  expect_failures = [var.grace]
}

run "webhook_url_as_secret" {
  command = plan
  variables {
    slack = { webhook_secret = "https://hooks.invalid/services/T/B/X" }
  }
  expect_failures = [var.slack]
}

run "token_as_secret" {
  command = plan
  variables {
    pulumi_cloud = { token_secret = "pul-0123" }
  }
  expect_failures = [var.pulumi_cloud]
}

run "plaintext_address" {
  command = plan
  variables {
    hcp_terraform = { address = "http://tfe.example.com" }
  }
  expect_failures = [var.hcp_terraform]
}

run "channel_without_token" {
  command = plan
  variables {
    slack = { channel = "#drift" }
  }
  expect_failures = [var.slack]
}

run "value_as_secret" {
  command = plan
  variables {
    secrets = { PAGER_URL = "https://pager.invalid" }
  }
  expect_failures = [var.secrets]
}

run "bare_topic" {
  command = plan
  variables {
    extra_topics = ["drift"]
  }
  expect_failures = [var.extra_topics]
}

run "everyone_as_ci" {
  command = plan
  variables {
    ci_members = ["allUsers"]
  }
  expect_failures = [var.ci_members]
}

run "no_instances" {
  command = plan
  variables {
    function = { max_instances = 0 }
  }
  expect_failures = [var.function]
}
