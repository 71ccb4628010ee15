// Package input turns the files that people really have, compressed or saved by PowerShell, into
// plain UTF-8 streams of bounded size.
package input

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
)

// Open returns the raw bytes of the file at path, or of stdin if path is "-". It refuses a
// directory, and a file over MaxBytes, before reading anything. Closing the result leaves stdin open.
func Open(path string, stdin io.Reader) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(stdin), nil
	}
	return open(path, MaxBytes)
}

// OpenAnySize opens a file, and refuses a directory.
func OpenAnySize(path string) (*os.File, error) { return open(path, math.MaxInt64) }

func open(path string, limit int64) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, withoutPath(err)
	case info.IsDir():
		return nil, errors.New("it is a directory; name a file in it")
	case info.Size() > limit:
		return nil, ErrTooLarge
	}
	f, err := os.Open(path)
	return f, withoutPath(err)
}

// withoutPath leaves naming the file to the caller, which does so for every error of reading it.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
