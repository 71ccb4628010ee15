package slack

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/notify/internal/redact"
	"github.com/driftsentinel/drift-sentinel/internal/alert"
)

// Slack's error codes, by what to do about them. Any other is permanent unless its status is transient.
var (
	// outageCodes are transient, and refuse every message while they last.
	outageCodes    = []string{"ratelimited", "rate_limited", "service_unavailable", "org_login_required", "team_added_to_org", "external_channel_migrating"}
	transientCodes = slices.Concat(outageCodes, []string{"internal_error", "fatal_error", "request_timeout", "rollup_error"})
	blockCodes     = []string{"invalid_blocks", "invalid_blocks_format", "invalid_payload", "msg_blocks_too_long"}
)

// errorCode is the shape of Slack's codes. Text of any other shape may be an echo of the request.
var errorCode = regexp.MustCompile(`^[a-z_]{1,50}$`)

// refusal is a failure that Slack gave a code for.
type refusal struct {
	*alert.Failure
	code string
}

func (r refusal) Unwrap() error { return r.Failure }

// refuse explains an answer that was not a success. code is repeated only if it cannot be part of secret.
func refuse(answer redact.Answer, code, secret string) error {
	failure := answer.Failure()
	holdsSecret := secret != "" && strings.Contains(code, secret)
	mayLeak := holdsSecret || strings.Contains(secret, code)
	if !errorCode.MatchString(code) || mayLeak {
		code = ""
	}
	switch {
	case code != "":
		failure.Cause = "Slack answered " + code
		failure.Permanent = failure.Permanent && !slices.Contains(transientCodes, code)
	case answer.OK():
		// Probably a proxy or an outage page, rather than anything that a person could fix.
		failure.Cause, failure.Permanent = unreadable, false
	}
	if failure.Permanent {
		failure.Cause += ": " + cmp.Or(advice(code), "check the destination's webhook URL, or its token and channel")
	}
	failure.OfDestination = failure.OfDestination || advice(code) != "" || slices.Contains(outageCodes, code)
	return refusal{failure, code}
}

const unreadable = "Slack's answer could not be read"

func refusedWith(err error, codes []string) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && slices.Contains(codes, r.code)
}

// advice says how to mend a destination, or is empty if the code names no fault of the destination.
func advice(code string) string {
	switch code {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type", "is_bot":
		return "reinstall the app and store its new bot token"
	case "team_access_not_granted", "enterprise_is_restricted", "app_access_restricted", "access_denied", "accesslimited", "two_factor_setup_required":
		return "ask an admin to give the app access to the workspace, from the network that the sentinel is on"
	case "team_not_found":
		return "with an organization's token, give the channel by its ID"
	case "message_limit_exceeded":
		return "the workspace has reached its limit of messages; wait, or ask a workspace admin"
	case "messages_tab_disabled":
		return "turn on the app's Messages tab, or route to a channel"
	case "deprecated_endpoint", "method_deprecated", "unknown_method":
		return "check the address of Slack's API, and upgrade Drift Sentinel"
	case "missing_scope":
		return "give the app the chat:write scope and reinstall it"
	case "channel_not_found", "not_in_channel", "no_permission":
		return "check the channel's name, and invite the app to it"
	case "is_archived", "channel_is_archived":
		return "unarchive the channel, or route to another"
	case "no_service", "no_service_id", "no_active_hooks", "no_team", "team_disabled", "invalid_token":
		return "the webhook no longer works; create another and store its URL"
	case "action_prohibited", "restricted_action", "posting_to_general_channel_denied", "posting_to_channel_denied",
		"restricted_action_read_only_channel", "restricted_action_thread_only_channel", "ekm_access_denied":
		return "ask a workspace admin to let the app post there, or route to another channel"
	}
	return ""
}
