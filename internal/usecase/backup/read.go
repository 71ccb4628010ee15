package backup

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// maxLine leaves room for the largest body in base64, and its tags.
const maxLine = 4 << 20

const exportAgain = "export the store again, or copy the file again"

var validID = regexp.MustCompile(`^[A-Za-z0-9-]{1,200}$`)

// line has the fields of every kind of line, so that any line decodes into it.
type line struct {
	header
	document
	footer
}

// fileReader checks that the lines of a file add up to one whole export.
type fileReader struct {
	started, ended bool
	count          int
}

// read calls do for each document of a file, and fails unless the file is one whole export.
func read(r io.Reader, do func(store.Doc) error) (count int, _ error) {
	plain, err := input.DecodeAnySize(r)
	if err != nil {
		return 0, err
	}
	defer plain.Close()
	var f fileReader
	lines := bufio.NewScanner(plain)
	lines.Buffer(nil, maxLine)
	number := 1
	for ; lines.Scan() && lines.Err() == nil; number++ {
		doc, err := f.take(lines.Bytes())
		if err != nil {
			return 0, fmt.Errorf("line %d: %w", number, err)
		}
		if doc != nil {
			if err := do(*doc); err != nil {
				return 0, err
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return 0, fmt.Errorf("line %d is over the limit of %d MiB, which no document reaches; %s", number, maxLine>>20, giveAnExport)
	case err != nil:
		return 0, err
	case !f.started:
		return 0, errors.New("it is empty; " + giveAnExport)
	case !f.ended:
		return 0, fmt.Errorf("it is truncated: it ends after %d documents, without the line that counts them; %s", f.count, exportAgain)
	}
	return f.count, nil
}

const giveAnExport = `give a file that "drift-sentinel export" wrote`

// take reads one line, and returns its document if it is one.
func (f *fileReader) take(text []byte) (*store.Doc, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	var l line
	err := json.Unmarshal(text, &l, codec)
	isHeader := err == nil && l.Layout != 0
	switch {
	case !f.started && !isHeader:
		return nil, errors.New("this is not the start of an export; " + giveAnExport)
	case err != nil:
		return nil, errors.New("it is truncated or malformed; " + exportAgain)
	case l.Layout > layout || l.Format > docs.Format:
		return nil, docs.ErrNewerFormat
	case f.ended:
		return nil, errors.New("more follows the line that counts the documents; import one export at a time")
	case !f.started:
		f.started = true
		return nil, nil
	case l.Documents != nil && *l.Documents != f.count:
		return nil, fmt.Errorf("%d documents were exported, and the file has %d; %s", *l.Documents, f.count, exportAgain)
	case l.Documents != nil:
		f.ended = true
		return nil, nil
	}
	f.count++
	doc := l.stored()
	return &doc, l.check()
}

func (d document) check() error {
	switch {
	case !slices.Contains(docs.Kinds, d.Kind):
		return fmt.Errorf("%.50q is not a collection of this release; upgrade drift-sentinel, or %s", d.Kind, exportAgain)
	case !validID.MatchString(d.ID):
		return errors.New("the document has no valid id; " + exportAgain)
	case d.Body == nil && d.Damaged == nil:
		return errors.New("the document has no body; " + exportAgain)
	case len(d.stored().Body) > store.MaxBody:
		return errors.New("the document is over the limit of 1 MB; " + exportAgain)
	}
	return nil
}
