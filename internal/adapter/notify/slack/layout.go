package slack

import (
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
)

// style is how a span is set.
type style int

const (
	prose style = iota
	strong
	literal
	preformatted // a command, alone on its line
)

// span is a run of text in one style.
type span struct {
	text  string
	style style
	url   string
}

// A line is one statement, and a paragraph becomes one block.
type (
	line      []span
	paragraph []line
)

// regular and bold are for our own words. Anyone else's go through name, code or value.
func regular(text string) line { return line{{text: text}} }
func bold(text string) line    { return line{{text: text, style: strong}} }

func join(parts ...line) line { return slices.Concat(parts...) }

// entry is a line under a heading, as in "Owner: the code".
func entry(heading string, parts ...line) line {
	return join(bold(heading+": "), join(parts...))
}

// list joins the first few parts, and counts the rest.
func list[T any](items []T, most int, separator string, show func(T) line) line {
	var l line
	for i, item := range items {
		if i > 0 {
			l = append(l, regular(separator)...)
		}
		if i == most {
			return join(l, regular("and "+plural.Of(len(items)-most, "other")))
		}
		l = append(l, show(item)...)
	}
	return l
}

func (l line) String() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

func (p paragraph) size() (bytes int) {
	for _, s := range join(p...) {
		bytes += len(s.text) + len(s.url)
	}
	return bytes + len(p)
}

// block puts each run of ordinary lines in one section, and each command in a box of its own.
func (p paragraph) block() *slack.RichTextBlock {
	block := slack.NewRichTextBlock("")
	var run line
	flush := func() {
		if len(run) > 0 {
			block.Elements = append(block.Elements, slack.NewRichTextSection(run.elements()...))
		}
		run = nil
	}
	for _, l := range p {
		switch {
		case len(l) == 0:
		case l[0].style == preformatted:
			flush()
			block.Elements = append(block.Elements, &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: l.elements()})
		case len(run) > 0:
			run = join(run, regular("\n"), l)
		default:
			run = l
		}
	}
	flush()
	return block
}

func (l line) elements() []slack.RichTextSectionElement {
	var elements []slack.RichTextSectionElement
	for _, s := range l.merged() {
		var look *slack.RichTextSectionTextStyle
		if s.style == strong || s.style == literal {
			look = &slack.RichTextSectionTextStyle{Bold: s.style == strong, Code: s.style == literal}
		}
		if s.url != "" {
			elements = append(elements, slack.NewRichTextSectionLinkElement(s.url, s.text, look))
		} else {
			elements = append(elements, slack.NewRichTextSectionTextElement(s.text, look))
		}
	}
	return elements
}

// merged joins neighbours that look alike, and drops empty spans, which Slack refuses.
func (l line) merged() line {
	var out line
	for _, s := range l {
		switch last := len(out) - 1; {
		case s.text == "":
		case last >= 0 && out[last].style == s.style && out[last].url == s.url:
			out[last].text += s.text
		default:
			out = append(out, s)
		}
	}
	return out
}
