// Package jsonwalk reads a JSON document once, front to back, and keeps only what is asked for.
package jsonwalk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Stream is a position in a JSON document. Like bufio.Scanner it remembers its first error, after
// which every read yields nothing, so callers check Err once, at the end.
//
// A null reads as the zero value. So does a value of the wrong type, which Mismatch reports: that
// is only an error once the document is known to be of a format that forbids it.
type Stream struct {
	dec      *jsontext.Decoder // own, or one that Select has borrowed
	own      jsontext.Decoder
	in       boundedReader
	err      error
	mismatch error

	unquoted []byte
	pending  []Node // the children of the nodes that are being read
	kept     kept   // of the node that is being read
	recent   stringCache
}

// NewStream returns a Stream at the start of r.
func NewStream(r io.Reader) *Stream {
	s := new(Stream)
	s.Reset(r)
	return s
}

// borrowers are Streams without a decoder of their own, kept for their buffers.
var borrowers = sync.Pool{New: func() any { return new(Stream) }}

// Select reads the next value from the caller's decoder, and keeps what the shape selects.
func Select(dec *jsontext.Decoder, shape Shape) (Node, error) {
	s := borrowers.Get().(*Stream)
	defer borrowers.Put(s)
	s.dec, s.err = dec, nil
	node := s.Node(shape)
	s.dec = nil
	return node, s.err
}

// Reset moves to the start of another document, keeping the buffers.
func (s *Stream) Reset(r io.Reader) {
	s.dec = &s.own
	s.in = boundedReader{r: r, dec: s.dec}
	// Looking for duplicate names would keep every name of every open object.
	s.dec.Reset(&s.in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	s.err, s.mismatch = nil, nil
}

// Err returns the first syntax or read error. It never quotes the document.
func (s *Stream) Err() error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](s.err)
	switch {
	case errors.Is(s.err, io.ErrUnexpectedEOF), errors.Is(s.err, io.EOF):
		return errors.New("the JSON is truncated; export or download the file again")
	case isSyntax:
		return fmt.Errorf("the JSON is malformed at byte %d; export the file again as UTF-8, with no other output mixed in", syntax.ByteOffset)
	case errors.Unwrap(s.err) != nil:
		return errors.Unwrap(s.err) // the reader's own error, without the decoder's prefix
	}
	return s.err
}

// Mismatch describes the first value that had the wrong type, or is nil.
func (s *Stream) Mismatch() error { return s.mismatch }

// Buffered returns what was read from the input but not consumed.
func (s *Stream) Buffered() []byte { return s.dec.UnreadBuffer() }

// Members yields each name of an object. The loop body may read the member's value, which is
// skipped otherwise. The name is valid until the next read.
func (s *Stream) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !s.expect('{', "an object") {
			return
		}
		s.token()
		for wanted := true; s.before('}'); {
			name := s.scalar()
			at := s.dec.InputOffset()
			wanted = wanted && s.err == nil && yield(name)
			s.skipUnread(at)
		}
		s.token()
	}
}

// Elements yields each index of an array. The loop body may read the element, which is skipped otherwise.
func (s *Stream) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		if !s.expect('[', "an array") {
			return
		}
		s.token()
		for i, wanted := 0, true; s.before(']'); i++ {
			at := s.dec.InputOffset()
			wanted = wanted && yield(i)
			s.skipUnread(at)
		}
		s.token()
	}
}

// IsNull reports whether the next value is null, without reading it.
func (s *Stream) IsNull() bool { return s.peek() == 'n' }

// Text reads a string.
func (s *Stream) Text() string {
	if !s.expect('"', "a string") {
		return ""
	}
	return s.recent.get(s.scalar())
}

// OneOf reads a string that must be one of some words.
func (s *Stream) OneOf(words ...string) string {
	text := s.Text()
	if !slices.Contains(words, text) {
		s.mismatched("one of " + strings.Join(words, ", "))
	}
	return text
}

// Int reads a whole number.
func (s *Stream) Int() int64 {
	if !s.expect('0', "a number") {
		return 0
	}
	n, err := strconv.ParseInt(string(s.scalar()), 10, 64)
	if err != nil {
		s.mismatched("a whole number")
	}
	return n
}

// Bool reads true or false.
func (s *Stream) Bool() bool {
	if s.peek() == 'f' {
		s.token()
		return false
	}
	if !s.expect('t', "true or false") {
		return false
	}
	s.token()
	return true
}

// Skip passes over a value of any type.
func (s *Stream) Skip() {
	if s.err == nil {
		s.err = s.dec.SkipValue()
	}
}

func (s *Stream) skipUnread(at int64) {
	if s.dec.InputOffset() == at {
		s.Skip()
	}
}

// expect reports whether the next value is of the kind, and skips it if not.
func (s *Stream) expect(kind jsontext.Kind, described string) bool {
	next := s.peek()
	if next == kind {
		return true
	}
	s.Skip()
	if next != 'n' {
		s.mismatched(described)
	}
	return false
}

func (s *Stream) mismatched(described string) {
	if s.mismatch == nil {
		s.mismatch = fmt.Errorf("%s is not %s", s.dec.StackPointer(), described)
	}
}

func (s *Stream) before(end jsontext.Kind) bool { return s.peek() != end && s.err == nil }

func (s *Stream) peek() jsontext.Kind {
	if s.err != nil {
		return jsontext.KindInvalid
	}
	kind := s.dec.PeekKind()
	if kind == jsontext.KindInvalid {
		s.token() // which reports why
	}
	return kind
}

func (s *Stream) token() {
	if s.err == nil {
		_, s.err = s.dec.ReadToken()
	}
}

// scalar reads a string or a literal, and returns text that is valid until the next read.
func (s *Stream) scalar() []byte {
	var raw jsontext.Value
	raw, s.err = s.dec.ReadValue()
	if s.err != nil || raw[0] != '"' {
		return raw
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	// The decoder has checked the syntax; all that is left to object to is invalid UTF-8, which is replaced.
	s.unquoted, _ = jsontext.AppendUnquote(s.unquoted[:0], raw)
	return s.unquoted
}
