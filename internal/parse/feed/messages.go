package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
)

// Messages reads a file of messages, each bare or in any envelope that Unwrap knows, or as
// "gcloud pubsub subscriptions pull --format json" prints them. They may follow one another or be
// in an array, and the file may be compressed. A message without an ID gets "line N".
//
// What cannot be read yields an error with its line, and reading goes on after it.
func Messages(r io.Reader) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		plain, err := input.Decode(r)
		if err != nil {
			yield(Message{}, err)
			return
		}
		defer plain.Close()
		(&messageReader{newLineBuffer(plain), yield}).readAll()
	}
}

type messageReader struct {
	*lineBuffer
	yield func(Message, error) bool
}

func (r *messageReader) readAll() {
	for first, ok := r.next(); ok; first, ok = r.next() {
		read := r.readText
		if first == '{' || first == '[' {
			read = r.readJSON
		}
		if !read() {
			return
		}
	}
	if err := r.failure(); err != nil {
		r.yield(Message{}, r.locate(err))
	}
}

func (r *messageReader) emit(line int, m Message, err error) (more bool) {
	if err != nil {
		return r.yield(Message{}, fmt.Errorf("line %d: %w", line, err))
	}
	m.ID = cmp.Or(m.ID, fmt.Sprintf("line %d", line))
	return r.yield(m, nil)
}

func (r *messageReader) readText() (more bool) {
	line := r.line
	switch text, err := r.takeLine(); {
	case err != nil:
		r.emit(line, Message{}, err)
		return false
	case isWelcome(text):
		return r.emit(line, Message{Data: bytes.Clone(text)}, nil)
	}
	return r.emit(line, Message{}, errors.New("not a JSON object: give one message a line, or an array of them"))
}

func (r *messageReader) readJSON() (more bool) {
	dec := r.decoder()
	err := eachElement(dec, func() error {
		r.release()
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if m, err := unwrapIfWrapped(value); !r.emit(r.valueLine(), m, err) {
			return errStopped
		}
		return nil
	})
	switch {
	case err == nil:
		r.release()
		return true
	case errors.Is(err, errStopped):
		return false
	case r.failure() != nil && errors.Is(err, r.failure()):
		r.yield(Message{}, r.locate(err))
		return false
	}
	err = r.locate(err)
	if dec.StackDepth() > 0 {
		err = fmt.Errorf("%w; the rest of the array may be lost", err)
	}
	r.skipBroken()
	return r.yield(Message{}, err)
}

// skipBroken drops a broken value's first line, and the lines that look like the rest of it.
func (r *messageReader) skipBroken() {
	r.next()
	r.drop(len(r.peekLine()))
	for line := r.peekLine(); len(line) > 0; line = r.peekLine() {
		continues := bytes.ContainsAny(line[:1], whitespace+"}]")
		value := jsontext.Value(line)
		isWholeObject := value.Kind() == '{' && value.IsValid(lenient)
		if !continues || isWholeObject {
			return
		}
		r.drop(len(line))
	}
}

func unwrapIfWrapped(value jsontext.Value) (Message, error) {
	var e envelope
	if err := unmarshal(value, &e); e.Message == nil && e.SpecVersion == "" {
		return Message{Data: value.Clone()}, nil // Parse will say what is wrong with it, if anything.
	} else if err != nil {
		return Message{}, fmt.Errorf("reading the envelope: %w", err)
	}
	return e.open()
}
