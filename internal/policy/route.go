package policy

import "slices"

// The destinations that the environment defines, and that need no policy.
const (
	// DefaultSlack is DRIFT_SLACK_WEBHOOK_URL, or DRIFT_SLACK_TOKEN with DRIFT_SLACK_CHANNEL.
	DefaultSlack = "slack"
	// NoticeTopic is DRIFT_NOTICE_TOPIC. It gets every notice, whatever the routes say.
	NoticeTopic = "notices"
)

// Destination is somewhere to send to. Exactly one of its kinds is set. Secrets are named by
// environment variable, so that the file and the store never hold one.
type Destination struct {
	SlackChannel    string `yaml:"slack_channel"`
	SlackTokenEnv   string `yaml:"slack_token_env"` // for SlackChannel; DRIFT_SLACK_TOKEN by default
	SlackWebhookEnv string `yaml:"slack_webhook_env"`
	WebhookEnv      string `yaml:"webhook_env"`
	Topic           string `yaml:"topic"`
}

// Route sends the findings that it matches somewhere. The first match wins unless it continues.
type Route struct {
	// Match takes only drift and violations unless it names a severity.
	Match    Matcher  `yaml:"match"`
	To       []string `yaml:"to"`
	Continue bool     `yaml:"continue"`
}

const drift, violation, info = "drift", "violation", "info"

// Route returns the destinations of a finding, besides the notice topic. Drift or a violation that no
// route has kept for itself goes to the default Slack destination.
func (p *Policy) Route(s Subject) []string {
	var to []string
	kept, needsAction := false, s.Severity == drift || s.Severity == violation
	for _, r := range p.Routes {
		takesSeverity := len(r.Match.Severity) > 0 || needsAction
		if takesSeverity && r.Match.Matches(s) {
			to = append(to, r.To...)
			kept = !r.Continue
			if kept {
				break
			}
		}
	}
	if !kept && needsAction {
		to = append(to, DefaultSlack)
	}
	slices.Sort(to)
	return slices.Compact(to)
}

// IsChat reports whether people read the destination, so that its messages are grouped.
func (p *Policy) IsChat(destination string) bool {
	d := p.Destinations[destination]
	return destination == DefaultSlack || d.SlackChannel != "" || d.SlackWebhookEnv != ""
}

// Knows reports whether a destination is one of the defaults or is in the policy.
func (p *Policy) Knows(destination string) bool {
	_, ok := p.Destinations[destination]
	return ok || destination == DefaultSlack || destination == NoticeTopic
}
