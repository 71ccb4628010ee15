package jsonwalk

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// These limits keep a small compressed file from taking gigabytes of memory.
const (
	// maxToken bounds one string or number, together with the white space before it.
	maxToken = 32 << 20
	// maxKeptValues and maxKeptText bound one Node.
	maxKeptValues = 250_000
	maxKeptText   = 8 << 20
)

const howToShrink = "no real resource has that much, so check that it is the right file"

// boundedReader fails when the decoder holds too much that it has not consumed, which it does only
// while it looks for the end of one token.
type boundedReader struct {
	r    io.Reader
	dec  *jsontext.Decoder
	read int64
}

func (b *boundedReader) Read(p []byte) (int, error) {
	if consumed := b.dec.InputOffset(); b.read-consumed > maxToken {
		return 0, fmt.Errorf("the value at byte %d is over the limit of %d MiB; %s", consumed, maxToken>>20, howToShrink)
	}
	n, err := b.r.Read(p)
	b.read += int64(n)
	return n, err
}

// kept is the size of a Node.
type kept struct{ values, text int }

// keep counts a value or a name into the Node that is being read, and returns its text.
func (s *Stream) keep(text []byte) string {
	s.kept.values++
	s.kept.text += len(text)
	tooMuch := s.kept.values > maxKeptValues || s.kept.text > maxKeptText
	if tooMuch && s.err == nil {
		s.err = &TooLargeError{s.dec.InputOffset()}
	}
	if s.err != nil {
		return ""
	}
	return s.recent.get(text)
}

// TooLargeError means that a Shape has selected too much of one value.
type TooLargeError struct{ Offset int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the labels and names of the resource at byte %d are over the limit of %d values or %d MiB; %s",
		e.Offset, maxKeptValues, maxKeptText>>20, howToShrink)
}
