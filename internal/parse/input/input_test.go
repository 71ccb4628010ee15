package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const text = `{"team": "données 🚀"}` + "\r\n"

func gzipped(t testing.TB, data []byte) []byte {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func zstded(t testing.TB, data []byte) []byte {
	t.Helper()
	w, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	return w.EncodeAll(data, nil)
}

func wide(order binary.AppendByteOrder, s string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(s)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func encodings(t testing.TB) map[string][]byte {
	return map[string][]byte{
		"plain":              []byte(text),
		"UTF-8 with mark":    []byte("\ufeff" + text),
		"UTF-16LE with mark": wide(binary.LittleEndian, "\ufeff"+text),
		"UTF-16BE with mark": wide(binary.BigEndian, "\ufeff"+text),
		"gzip":               gzipped(t, []byte(text)),
		"zstd":               zstded(t, []byte(text)),
		"gzip of UTF-16":     gzipped(t, wide(binary.LittleEndian, "\ufeff"+text)),
	}
}

func readAll(data []byte, limit int64) (string, error) {
	r, err := decode(iotest.HalfReader(bytes.NewReader(data)), limit)
	if err != nil {
		return "", err
	}
	defer r.Close()
	got, err := io.ReadAll(r)
	return string(got), err
}

func TestDecode(t *testing.T) {
	for name, data := range encodings(t) {
		if got, err := readAll(data, MaxBytes); got != text || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, text)
		}
	}
	for _, short := range []string{"", "{", "{}"} {
		if got, err := readAll([]byte(short), MaxBytes); got != short || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, short)
		}
	}
}

func TestLimitCountsDecompressedBytes(t *testing.T) {
	const limit = 100_000
	data := bytes.Repeat([]byte(" "), limit+1)
	if _, err := readAll(gzipped(t, data[:limit]), limit); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for name, data := range map[string][]byte{"plain": data, "gzip": gzipped(t, data), "zstd": zstded(t, data)} {
		if _, err := readAll(data, limit); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s past the limit: got %v, want ErrTooLarge", name, err)
		}
	}
}

func TestTruncationNamesTheCompression(t *testing.T) {
	for _, format := range []string{"gzip", "zstd"} {
		data := encodings(t)[format]
		for size := len(zstdMagic) + 1; size < len(data); size++ {
			if _, err := readAll(data[:size], MaxBytes); err == nil || !strings.Contains(err.Error(), format+" data is truncated") {
				t.Errorf("%d of %d bytes of %s: got %v", size, len(data), format, err)
			}
		}
	}
}

func TestOpen(t *testing.T) {
	dir := t.TempDir()
	small, huge := filepath.Join(dir, "small"), filepath.Join(dir, "huge")
	raw := gzipped(t, []byte(text))
	if err := errors.Join(os.WriteFile(small, raw, 0o600), os.WriteFile(huge, nil, 0o600), os.Truncate(huge, MaxBytes+1)); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{small, "-"} {
		r, err := Open(path, bytes.NewReader(raw))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(iotest.TestReader(r, raw), r.Close()); err != nil {
			t.Errorf("Open(%q): %v", path, err)
		}
	}
	if _, err := Open(huge, nil); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a huge file: got %v", err)
	}
	if _, err := Open(filepath.Join(dir, "missing"), nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: got %v", err)
	}
	if _, err := Open(dir, nil); err == nil || !strings.Contains(err.Error(), "is a directory") {
		t.Errorf("a directory: got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range encodings(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = 1 << 12
		// Two bytes of UTF-16 become at most three of UTF-8.
		if got, _ := readAll(data, limit); len(got) > 2*limit {
			t.Errorf("read %d bytes with a limit of %d", len(got), limit)
		}
	})
}
