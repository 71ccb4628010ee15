package slack

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Bounds in bytes, which are never fewer than the characters that Slack counts.
const (
	maxName    = 200
	maxValue   = 300
	maxURL     = 800
	maxCommand = 1500
	// maxNotification leaves room under Slack's 4,000 for the note that deliver may add.
	maxNotification = 3800
	// maxFindingsText is what a message spends on findings. Slack documents no limit on a whole
	// message, but answers msg_blocks_too_long at about 13,000 characters.
	maxFindingsText = 9000
)

// name and code show someone else's text, in prose and in code style.
func name(text string) line { return regular(visible(text, maxName)) }
func code(text string) line { return line{{text: visible(text, maxName), style: literal}} }

// value shows what a map holds. Only text is quoted, so no text can pass for absent or sensitive.
func value(s label.Slot) line {
	switch {
	case !s.Present:
		return regular("(absent)")
	case s.Value.IsRedacted():
		return regular(label.SensitiveText)
	}
	text := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s.Value.String())
	quoted := line{{text: `"` + visible(text, maxValue) + `"`, style: literal}}
	if text == "" {
		return join(quoted, regular(" (empty)"))
	}
	return quoted
}

// command offers something to paste. One that cannot be shown exactly as it is, is not offered.
func command(caption, text string) paragraph {
	if text == "" || visible(text, maxCommand) != text {
		return nil
	}
	return paragraph{regular(caption), {{text: text, style: preformatted}}}
}

// visible escapes whatever would not print, as Go does, and cuts the result to about limit bytes.
func visible(text string, limit int) string {
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		piece := text[:size]
		if !strconv.IsPrint(r) || !utf8.ValidString(piece) {
			piece = strings.Trim(strconv.Quote(piece), `"`)
		}
		if b.Len()+len(piece) > limit {
			return b.String() + "…"
		}
		b.WriteString(piece)
		text = text[size:]
	}
	return b.String()
}

// escapeText makes text safe as a message's top-level text, the one place where Slack parses it. Entities
// disable mentions and explicit links. Slack also links whatever looks like a URL, a host name or an
// address, so an invisible word joiner breaks those up.
func escapeText(text string) string {
	const wordJoiner = "\u2060"
	var b strings.Builder
	var previous rune
	for _, r := range text {
		if b.Len() >= maxNotification {
			return b.String() + "…"
		}
		if mayAutolink(previous, r) {
			b.WriteString(wordJoiner)
		}
		switch r {
		case '&':
			b.WriteString("&amp;")
		case '<':
			b.WriteString("&lt;")
		case '>':
			b.WriteString("&gt;")
		default:
			b.WriteRune(r)
		}
		previous = r
	}
	return b.String()
}

// mayAutolink reports whether two adjacent characters could be part of a host name, a URL or an address.
func mayAutolink(previous, r rune) bool {
	switch previous {
	case '.':
		return unicode.IsLetter(r)
	case ':', '@':
		return r != ' '
	}
	return false
}
