package clitest

import (
	"archive/tar"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// ReadCases unpacks testdata/SET/cases.tar.bz2, and returns the contents by case and then by file name.
func ReadCases(t testing.TB, set string) map[string]map[string][]byte {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(testenv.Root(t), "testdata", set, "cases.tar.bz2"))
	must(t, err)
	cases := map[string]map[string][]byte{}
	archive := tar.NewReader(bzip2.NewReader(bytes.NewReader(packed)))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return cases
		}
		must(t, err)
		name := path.Dir(header.Name)
		if cases[name] == nil {
			cases[name] = map[string][]byte{}
		}
		cases[name][path.Base(header.Name)], err = io.ReadAll(archive)
		must(t, err)
	}
}
