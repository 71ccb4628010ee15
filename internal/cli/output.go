package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// printf writes a result. A failure to write is reported when the output is flushed.
func (c *cli) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.out, format, args...) }

func (c *cli) printJSON(v any) error { return jsonEncoder(c.out, "").Encode(v) }

// jsonEncoder starts each line of a value but the first with the prefix.
func jsonEncoder(w io.Writer, prefix string) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetIndent(prefix, "  ")
	enc.SetEscapeHTML(false)
	return enc
}

func (c *cli) warnf(format string, args ...any) {
	c.progress.println("warning: " + fmt.Sprintf(format, args...))
}

func (c *cli) printError(err error) { c.progress.println("error: " + err.Error()) }

// confirm asks a question on stderr. No answer means no.
func (c *cli) confirm(question string) bool {
	_, _ = fmt.Fprint(c.Stderr, question+" [y/N] ")
	answer, _ := bufio.NewReader(c.Stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// progress writes to stderr, from any goroutine. It prints nothing for a task that ends quickly.
type progress struct {
	mu   sync.Mutex
	to   io.Writer
	last time.Time
}

func (p *progress) println(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		_, _ = fmt.Fprintln(p.to, printable(strings.ReplaceAll(line, "\t", "  ")))
	}
}

func (p *progress) show(task string, done, total int) {
	p.mu.Lock()
	due := time.Since(p.last) >= 2*time.Second
	if due {
		p.last = time.Now()
	}
	p.mu.Unlock()
	if due && total > 0 {
		p.println(fmt.Sprintf("%s: %d of %d", task, done, total))
	} else if due {
		p.println(fmt.Sprintf("%s: %d so far", task, done))
	}
}

// printable escapes characters that could control a terminal.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// shown tells an absent key from an empty value, and keeps a long value to the width of a column.
func shown(value *string) string {
	switch {
	case value == nil:
		return "(absent)"
	case *value == label.SensitiveText:
		return *value
	}
	if runes := []rune(*value); len(runes) > valueWidth {
		return strconv.Quote(string(runes[:valueWidth])) + "…"
	}
	return strconv.Quote(*value)
}

func keyName(f wire.View) string {
	switch {
	case f.Key == "" && f.Field == "":
		return "(resource)"
	case f.Field == label.FieldLabels:
		return f.Key
	}
	return string(f.Field) + ": " + f.Key
}

// terminal measures text in columns. It ignores the locale, so that output is the same everywhere.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// table aligns rows of cells. A row of one cell is a heading or a note, and takes no part in that.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (c *cli) printTable(t table) {
	var widths columnWidths
	for _, row := range t {
		widths.fit(row)
	}
	for _, row := range t {
		c.printRow(row, widths)
	}
}

// columnWidths is the room that each column of a table needs.
type columnWidths []int

func (w *columnWidths) fit(row []string) {
	for i, cell := range row {
		if i == len(*w) {
			*w = append(*w, 0)
		}
		if len(row) > 1 {
			(*w)[i] = max((*w)[i], terminal.StringWidth(printable(cell)))
		}
	}
}

func (c *cli) printRow(row []string, widths columnWidths) {
	var line strings.Builder
	for i, cell := range row {
		line.WriteString(terminal.FillRight(printable(cell), widths[i]) + "  ")
	}
	c.printf("%s\n", strings.TrimRight(line.String(), " "))
}
