# Check changes with "drift-sentinel config check policy.yaml". docs/reference/policy.md describes each key.

rules:
  # Backup tools stamp this on what they copy.
  - match: { key: last-backup }
    ignore: true

destinations:
  finance: { slack_channel: "#cost-allocation" }

routes:
  # Finance hears of its own key, and so does the default channel.
  - match: { key: cost-center }
    to: finance
    continue: true
