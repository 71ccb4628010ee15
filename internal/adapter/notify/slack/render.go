package slack

import (
	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

// Render returns the message for a post, which must hold at least one item.
func Render(post alert.Post) Message {
	if t := post.Totals; t != nil && t.Items > 1 && (t.Violations > 0 || t.Items > len(post.Items)) {
		return backlog(post)
	}
	if len(post.Items) != 1 {
		return digest(post)
	}
	switch it := post.Items[0]; {
	case it.Summary != nil:
		return reminder(*it.Summary)
	case it.Notice.Health != nil:
		return health(*it.Notice.Health)
	case it.Notice.Type == engine.Probe:
		return probe()
	case it.Purpose == alert.Flapping:
		return flapping(it)
	case it.Purpose == alert.Settled:
		return settled(it)
	default:
		return news(it)
	}
}
