package cli_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/cli"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"drift-sentinel": func() {
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
	}})
}

// TestScripts runs each script with an empty store and a copy of testdata/billing: the state of one
// bucket, a feed message that agrees with it (prod.json) and a later one that does not (dev.json).
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("DRIFT_STORE", "sqlite:drift.db")
			recorded, err := filepath.Abs("../../testdata/pulumi")
			env.Setenv("RECORDED", recorded)
			if err != nil {
				return err
			}
			return os.CopyFS(env.WorkDir, os.DirFS("../../testdata/billing"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "capture": capture, "edit": edit, "encode": encode, "cloud": cloud,
		},
		RequireUniqueNames: true,
	})
}

// exits STATUS PROGRAM [ARG...] is exec for a program that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err, status := ts.Exec(args[1], args[2:]...), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// edit FROM TO [OLD NEW]... copies a file, replacing each OLD.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	for pair := range slices.Chunk(args[2:], 2) {
		if !strings.Contains(text, pair[0]) {
			ts.Fatalf("%s has no %s", args[0], pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
}

// encode gzip|zip|powershell FROM TO copies a file, compressed or as UTF-16 with a BOM and CRLF.
func encode(ts *testscript.TestScript, _ bool, args []string) {
	var out bytes.Buffer
	switch text := ts.ReadFile(args[1]); args[0] {
	case "gzip":
		w := gzip.NewWriter(&out)
		_, err := w.Write([]byte(text))
		ts.Check(errors.Join(err, w.Close()))
	case "zip":
		w := zip.NewWriter(&out)
		ts.Check(errors.Join(w.AddFS(fstest.MapFS{args[1]: {Data: []byte(text)}}), w.Close()))
	case "powershell":
		ts.Check(binary.Write(&out, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))))
	default:
		ts.Fatalf("unknown encoding %q", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), out.Bytes(), 0o600))
}

// cloud ENV serves, on loopback, an inventory that has the bucket with that value of "env".
func cloud(ts *testscript.TestScript, _ bool, args []string) {
	server, err := gcptest.Start()
	ts.Check(err)
	ts.Defer(server.Close)
	server.AddProject("example", "1234")
	server.Put(gcptest.Asset{
		Name: "//storage.googleapis.com/invoices", Type: "storage.googleapis.com/Bucket", Ancestors: []string{"projects/1234"},
		Labels: map[string]string{"env": args[0], "team": "core"},
	})
	ts.Setenv(app.AssetEndpoint, server.Addr)
	ts.Setenv(app.ResourceManagerEndpoint, server.Addr)
}
