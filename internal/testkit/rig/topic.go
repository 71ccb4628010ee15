package rig

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
)

var noticeSchema = sync.OnceValue(func() *jsonschema.Schema {
	_, thisFile, _, _ := runtime.Caller(0)
	return jsonschema.NewCompiler().MustCompile(filepath.Join(filepath.Dir(thisFile), "../../../docs/notice.schema.json"))
})

// Topic keeps what is published, and checks all of it against the documented schema.
type Topic struct {
	Notices []wire.Notice
	Tries   int
	// Failure is the answer to each notice whose resource has FailsOnly in its name.
	Failure   error
	FailsOnly string

	t  *testing.T
	mu sync.Mutex
}

// Publish implements alert.Publisher.
func (p *Topic) Publish(_ context.Context, n wire.Notice) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Tries++
	if p.Failure != nil && strings.Contains(n.Resource, p.FailsOnly) {
		return p.Failure
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(n.JSON()))
	if err := cmp.Or(err, noticeSchema().Validate(value)); err != nil {
		p.t.Errorf("%s: %v", n.JSON(), err)
	}
	p.Notices = append(p.Notices, n)
	return nil
}

// Want checks the types of all the notices so far.
func (p *Topic) Want(types ...engine.Type) {
	p.t.Helper()
	var got []engine.Type
	for _, n := range p.Notices {
		got = append(got, n.Type)
	}
	if !slices.Equal(got, types) {
		p.t.Fatalf("the topic has %d notices, %.100s; want %d, %.100s", len(got), fmt.Sprint(got), len(types), fmt.Sprint(types))
	}
}

// Times repeats a type.
func Times(n int, t engine.Type) []engine.Type { return slices.Repeat([]engine.Type{t}, n) }
