package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the most that one input may hold, after decompression.
const MaxBytes = 1 << 30

// maxWindow bounds the memory that a zstd header can ask for. It is the zstd tool's own default.
const maxWindow = 128 << 20

// readSize is how much is read from a file at once. The text decoder asks for only 4 KiB.
const readSize = 64 << 10

// ErrTooLarge reports an input over MaxBytes.
var ErrTooLarge = errors.New("the input is over the limit of 1 GiB (after decompression); split it into smaller files")

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

// Decode returns r as plain UTF-8. It recognises gzip and zstd by content, and UTF-16 by its byte order
// mark. Reading fails with ErrTooLarge past MaxBytes. Closing the result does not close r.
func Decode(r io.Reader) (io.ReadCloser, error) { return decode(r, MaxBytes) }

// DecodeAnySize is Decode for a reader that keeps nothing of what it has read.
func DecodeAnySize(r io.Reader) (io.ReadCloser, error) { return decode(r, math.MaxInt64) }

func decode(r io.Reader, limit int64) (io.ReadCloser, error) {
	plain, err := decompress(bufio.NewReaderSize(r, readSize))
	if err != nil {
		return nil, err
	}
	text := transform.NewReader(&bounded{r: plain, left: limit}, unicode.BOMOverride(transform.Nop))
	return struct {
		io.Reader
		io.Closer
	}{text, plain}, nil
}

func decompress(r *bufio.Reader) (io.ReadCloser, error) {
	head, err := peek(r)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(head, gzipMagic):
		z, err := gzip.NewReader(r)
		if err != nil {
			return nil, damaged("gzip", err)
		}
		return compressed{z, "gzip"}, nil
	case bytes.HasPrefix(head, zstdMagic):
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, damaged("zstd", err)
		}
		return compressed{z.IOReadCloser(), "zstd"}, nil
	}
	return io.NopCloser(r), nil
}

// peek returns enough of r to recognise it by, or less if r is shorter.
func peek(r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(4)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// compressed names the compression in its errors, which would otherwise pass for errors in the content.
type compressed struct {
	io.ReadCloser
	format string
}

func (c compressed) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(c.format, err)
	}
	return n, err
}

func damaged(format string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the %s data is truncated; copy or download the file again", format)
	}
	return fmt.Errorf("reading %s data: %w; copy or download the file again", format, err)
}

// bounded fails at its limit, where io.LimitReader would pretend that the input had ended.
type bounded struct {
	r    io.Reader
	left int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	b.left -= int64(n)
	if b.left < 0 {
		return 0, ErrTooLarge
	}
	return n, err
}
