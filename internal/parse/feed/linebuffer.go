package feed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxHeld bounds one message or asset in a file, however it is indented.
	maxHeld = 2 * MaxBody
	// readSize is how much is asked of the file at once.
	readSize = 64 << 10
	// feedSize is how much the decoder gets at once. What it reads past a value is read again.
	feedSize = 4 << 10

	whitespace = " \t\r\n"
)

// lineBuffer is a file of JSON values and lines of text. It holds on to the input until that is
// released, so that it can tell line numbers, and go back over a value that turns out broken.
type lineBuffer struct {
	r   io.Reader
	err error // why r has no more

	held []byte
	line int // of held[0]

	dec      jsontext.Decoder
	fed      int   // how much of held the decoder has had
	released int64 // the decoder's offset at held[0]
}

func newLineBuffer(r io.Reader) *lineBuffer { return &lineBuffer{r: r, line: 1} }

// fill reads more input, and reports whether there was any.
func (t *lineBuffer) fill() bool {
	if t.err == nil && len(t.held) > maxHeld {
		t.err = fmt.Errorf("one value is over %d MiB, which is more than any asset or message", maxHeld>>20)
	}
	if t.err != nil {
		return false
	}
	t.held = slices.Grow(t.held, readSize)
	var n int
	n, t.err = t.r.Read(t.held[len(t.held):cap(t.held)])
	t.held = t.held[:len(t.held)+n]
	return n > 0 || t.err == nil
}

// failure returns the error that stopped reading, unless that was the end of the file.
func (t *lineBuffer) failure() error {
	if t.err == io.EOF { //nolint:errorlint // Only io.EOF itself is a clean end.
		return nil
	}
	return t.err
}

// Read feeds the decoder.
func (t *lineBuffer) Read(p []byte) (int, error) {
	for t.fed == len(t.held) {
		if !t.fill() {
			return 0, t.err
		}
	}
	n := copy(p[:min(len(p), feedSize)], t.held[t.fed:])
	t.fed += n
	return n, nil
}

func (t *lineBuffer) drop(n int) {
	t.line += bytes.Count(t.held[:n], []byte{'\n'})
	t.held = t.held[n:]
}

// next skips whitespace and returns the byte after it, which stays unread.
func (t *lineBuffer) next() (first byte, ok bool) {
	for {
		t.drop(len(t.held) - len(bytes.TrimLeft(t.held, whitespace)))
		if len(t.held) > 0 {
			return t.held[0], true
		}
		if !t.fill() {
			return 0, false
		}
	}
}

// peekLine returns the rest of the line with its end, which is nothing at the end of the file.
func (t *lineBuffer) peekLine() []byte {
	for searched := 0; ; {
		if i := bytes.IndexByte(t.held[searched:], '\n'); i >= 0 {
			return t.held[:searched+i+1]
		}
		searched = len(t.held)
		if !t.fill() {
			return t.held
		}
	}
}

// takeLine reads the rest of the line.
func (t *lineBuffer) takeLine() ([]byte, error) {
	line := t.peekLine()
	if err := t.failure(); err != nil && !bytes.HasSuffix(line, []byte{'\n'}) {
		return nil, err
	}
	t.drop(len(line))
	return bytes.TrimRight(line, whitespace), nil
}

// decoder starts decoding at the first unreleased byte.
func (t *lineBuffer) decoder() *jsontext.Decoder {
	t.fed, t.released = 0, 0
	t.dec.Reset(t, lenient)
	return &t.dec
}

// release lets go of what the decoder has consumed.
func (t *lineBuffer) release() {
	n := int(t.dec.InputOffset() - t.released)
	t.drop(n)
	t.fed -= n
	t.released += int64(n)
}

// valueLine returns the line on which the first unreleased value starts.
func (t *lineBuffer) valueLine() int {
	return t.lineAt(len(t.held) - len(bytes.TrimLeft(t.held, whitespace+",:")))
}

func (t *lineBuffer) lineAt(i int) int { return t.line + bytes.Count(t.held[:i], []byte{'\n'}) }

// locate explains an error in the first unreleased value, and says where it is.
func (t *lineBuffer) locate(err error) error {
	line := t.valueLine()
	if failure := t.failure(); failure != nil && errors.Is(err, failure) {
		return fmt.Errorf("line %d: %w", line, failure)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		at := min(max(syntax.ByteOffset-t.released, 0), int64(len(t.held)))
		if noticed := t.lineAt(int(at)); noticed > line {
			return fmt.Errorf("line %d: %w (noticed on line %d)", line, explain(err), noticed)
		}
	}
	return fmt.Errorf("line %d: %w", line, explain(err))
}

// eachElement calls read for each element of the array that is next, or once if no array is.
func eachElement(dec *jsontext.Decoder, read func() error) error {
	if dec.PeekKind() != '[' {
		return read()
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != ']' {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

// errStopped unwinds a reader whose caller has left the loop.
var errStopped = errors.New("stopped")
