package input

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toUTF8 drops a byte order mark and transcodes UTF-16.
func toUTF8(r *bufio.Reader) (io.Reader, error) {
	head, err := peek(r)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(r, unicode.BOMOverride(withoutMark(head))), nil
}

// withoutMark returns the decoder for text that has no byte order mark. UTF-16 is recognised by the
// zero bytes in its first two characters, which are ASCII in every format read here.
func withoutMark(head []byte) transform.Transformer {
	var zeros [4]bool
	for i, b := range head {
		zeros[i] = b == 0
	}
	switch {
	case len(head) < len(zeros):
	case zeros == [4]bool{false, true, false, true}:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case zeros == [4]bool{true, false, true, false}:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
}
