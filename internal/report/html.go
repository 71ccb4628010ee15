// Package report shows an estate to people, as one self-contained page, and to spreadsheets, as CSV.
//
// Anyone who can edit a label can put text in a report. That text reaches the page only through
// html/template and DOM text nodes, under a policy that lets nothing else run or load.
package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
)

var (
	//go:embed assets/*.html
	templates embed.FS
	//go:embed assets/report.css
	style string
	//go:embed assets/report.js
	script string
)

// layout is parsed on first use, so that other commands do not pay for it.
var layout = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{"number": number, "count": count, "minute": minute}
	return template.Must(template.New("page.html").Funcs(funcs).ParseFS(templates, "assets/*.html"))
})

// page is what the templates show. The overview and the coverage are plain HTML; the script builds
// the list and each resource's view from the data that follows them, a screenful at a time.
type page struct {
	Time     time.Time
	Overview overview
	Coverage coverage
	Policy   string
	Style    template.CSS
	Script   template.JS
}

// HTML writes a page that needs no server and no network. Equal estates give equal pages.
func HTML(w io.Writer, e *estate.Estate) error {
	s := &survey{overview: newOverviewCounter(e.Time), reasons: reasons{}}
	err := sorted(
		func(parts *sorter[resource]) error { return s.read(e, parts) },
		func(parts estate.Each[resource]) error { return s.write(w, e, parts) },
	)
	if err != nil {
		return fmt.Errorf("writing the HTML report: %w", err)
	}
	return nil
}

// survey is what the page needs to know of the whole estate before it can start.
type survey struct {
	overview *overviewCounter
	coverage coverage
	reasons  reasons
}

func (s *survey) read(e *estate.Estate, parts *sorter[resource]) error {
	err := e.Resources(func(r estate.Resource) error {
		s.overview.addResource(r)
		s.coverage.addResource(r)
		return parts.add(r.Name, s.reasons.resource(r))
	})
	if err != nil {
		return err
	}
	s.coverage.addStacks(e.Stacks)
	return e.History(func(i engine.Interval) error {
		s.overview.addEnded(i)
		return parts.add(i.Resource+"\x00"+sortable(i.Finding.From), s.reasons.past(i))
	})
}

func (s *survey) write(w io.Writer, e *estate.Estate, parts estate.Each[resource]) error {
	// Browsers hash what they have parsed, and a checkout on Windows may have added carriage returns.
	css, js := strings.ReplaceAll(style, "\r", ""), strings.ReplaceAll(script, "\r", "")
	p := page{
		Time: e.Time, Overview: s.overview.result(), Coverage: s.coverage,
		Policy: contentPolicy(css, js), Style: template.CSS(css), Script: template.JS(js),
	}
	out := bufio.NewWriter(w)
	if err := layout().Execute(out, p); err != nil {
		return err
	}
	_, _ = out.WriteString(`<script id="data" type="application/json">`) // errors stick until Flush
	if err := writeData(out, parts, s.reasons); err != nil {
		return err
	}
	_, _ = out.WriteString("</script>\n")
	return cmp.Or(layout().ExecuteTemplate(out, "end", p), out.Flush())
}

// contentPolicy allows the one style sheet and the one script, and forbids turning text into markup.
func contentPolicy(css, js string) string {
	return "default-src 'none'; style-src " + hashSource(css) + "; script-src " + hashSource(js) +
		"; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
