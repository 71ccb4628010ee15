package reader

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	bufferBytes = 64 << 10
	headBytes   = 512 // enough to tell what a file or a line starts with
)

var (
	zipMagic  = []byte("PK\x03\x04")
	jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*[\[\]{"])`)
	// timestamp matches what CI systems put before every line; `gh run view --log` adds the job and step.
	timestamp = regexp.MustCompile(`^(?:[^\t\n]*\t[^\t\n]*\t)?\x{feff}?\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*(?:Z|[+-][\d:]+)?\]? `)
	// runnerLine matches what GitHub's and Azure's runners, and Terragrunt, add to a command's output.
	runnerLine = regexp.MustCompile(`^(::|##\[|\[command\]|(\x1b\[[\d;]*m)?\d\d:\d\d:\d\d\.\d{3}|❯❯ Run Summary)`)

	errEmpty      = errors.New("the input is empty; check that the command that wrote it succeeded")
	errBinaryPlan = errors.New("this is a zip archive, as a binary plan is; convert it with `terraform show -json PLANFILE` or `tofu show -json PLANFILE`")
	errNotJSON    = errors.New("the input is not JSON in UTF-8, and no line of it starts a JSON document; " + exportAdvice)
	errSecond     = errors.New("a second JSON document follows the first; only `check --from` reads several, so put each state or plan in a file of its own")
	errTrailing   = errors.New("other text follows the JSON document; export the file again, with no other output mixed in")
)

// body is an input from the start of its JSON document onwards.
type body struct {
	*bufio.Reader
	logged bool // log lines came before the document
}

// findJSON passes over any log lines before the document.
func findJSON(r io.Reader) (body, error) {
	text := bufio.NewReaderSize(r, bufferBytes)
	if err := skipSpace(text); errors.Is(err, io.EOF) {
		return body{}, errEmpty
	} else if err != nil {
		return body{}, err
	}
	head, err := text.Peek(headBytes)
	whole := errors.Is(err, io.EOF)
	switch {
	case err != nil && !whole:
		return body{}, err
	case bytes.HasPrefix(head, zipMagic):
		return body{}, errBinaryPlan
	case jsonStart.Match(head), whole && jsontext.Value(head).IsValid():
		return body{Reader: text}, nil
	}

	// Only an unindented brace counts, or a state that has lost its top would pass for a log.
	log := bufio.NewReaderSize(&unstamped{r: text}, bufferBytes)
	for {
		if next, _ := log.Peek(1); string(next) == "{" {
			return body{Reader: log, logged: true}, nil
		}
		if err := skipLine(log); errors.Is(err, io.EOF) {
			return body{}, errNotJSON
		} else if err != nil {
			return body{}, err
		}
	}
}

// skipToNext passes over the log lines after a document, and reports whether another follows. Reading to the end
// also verifies the checksum of a compressed file.
func (b *body) skipToNext(buffered []byte) (hasMore bool, _ error) {
	b.Reader = bufio.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(buffered)), b.Reader))
	for logged := b.logged; ; logged = true {
		err := skipSpace(b.Reader)
		if err == nil {
			head, _ := b.Peek(headBytes)
			switch unmarked := bytes.TrimPrefix(head, []byte("\ufeff")); {
			case bytes.HasPrefix(unmarked, []byte("{")):
				_, err := b.Discard(len(head) - len(unmarked))
				return true, err
			case !logged && !runnerLine.Match(head):
				return false, errTrailing
			}
			err = skipLine(b.Reader)
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
}

func skipSpace(r *bufio.Reader) error {
	for {
		c, err := r.ReadByte()
		if err != nil {
			return err
		}
		isSpace := c == ' ' || c == '\t' || c == '\r' || c == '\n'
		if !isSpace {
			return r.UnreadByte()
		}
	}
}

func skipLine(r *bufio.Reader) error {
	for {
		if _, err := r.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// unstamped removes the timestamp from each line, however long the lines are.
type unstamped struct {
	r       *bufio.Reader
	unread  []byte
	midLine bool
	err     error
}

func (u *unstamped) Read(p []byte) (int, error) {
	for len(u.unread) == 0 {
		if u.err != nil {
			return 0, u.err
		}
		u.unread, u.err = u.r.ReadSlice('\n')
		if !u.midLine {
			u.unread = u.unread[len(timestamp.Find(u.unread[:min(len(u.unread), headBytes)])):]
		}
		u.midLine = errors.Is(u.err, bufio.ErrBufferFull)
		if u.midLine {
			u.err = nil
		}
	}
	n := copy(p, u.unread)
	u.unread = u.unread[n:]
	return n, nil
}
