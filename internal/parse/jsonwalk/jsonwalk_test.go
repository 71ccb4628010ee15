package jsonwalk

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func stream(text string) *Stream { return NewStream(iotest.OneByteReader(strings.NewReader(text))) }

// show writes a node much like JSON, without quotes.
func show(n Node) string {
	var parts []string
	for _, child := range n.Children {
		parts = append(parts, strings.TrimPrefix(child.Name+":"+show(child), ":"))
	}
	switch n.Kind {
	case Absent:
		return "absent"
	case Null:
		return "null"
	case Object:
		return "{" + strings.Join(parts, " ") + "}"
	case Array:
		return "[" + strings.Join(parts, " ") + "]"
	}
	return n.Text
}

func TestSearchKeepsOnlyWhatIsAskedFor(t *testing.T) {
	const text = `{"a": "caf\u00e9", "n": 9007199254740993, "list": [{"x": true, "y": null}, {"y": 2}], "deep": [{"labels": {"k": "v"}, "z": 1}]}`
	added := Shape{}
	added.Add("list")
	added.Add("list", "x") // does not narrow the earlier selection
	for _, tt := range []struct {
		shape  Shape
		wanted func(string) bool
		want   string
	}{
		{nil, nil, "{a:café n:9007199254740993 list:[{x:true y:null} {y:2}] deep:[{labels:{k:v} z:1}]}"},
		{Shape{}, nil, "{}"},
		{Shape{"list": {"x": nil}}, nil, "{list:[{x:true} {}]}"},
		{added, nil, "{list:[{x:true y:null} {y:2}]}"},
		{Shape{"a": nil}, func(name string) bool { return name == "labels" }, "{a:café deep:[{labels:{k:v}}]}"},
	} {
		s := stream(text)
		if got := show(s.Search(tt.shape, tt.wanted)); got != tt.want || s.Err() != nil {
			t.Errorf("with %v got %s, want %s: %v", tt.shape, got, tt.want, s.Err())
		}
	}
}

func TestLoopsSkipWhatTheyDoNotRead(t *testing.T) {
	s := stream(`{"unread": {"a": [1]}, "list": [1, 2, [3]], "last": "end"}`)
	var got []any
	for name := range s.Members() {
		switch string(name) {
		case "list":
			for i := range s.Elements() {
				if i == 1 {
					got = append(got, s.Int())
					break
				}
			}
		case "last":
			got = append(got, s.Text())
		}
	}
	if fmt.Sprint(got) != "[2 end]" || s.Err() != nil {
		t.Errorf("read %v: %v", got, s.Err())
	}
}

func TestAWrongTypeIsAMismatchAndANullIsNot(t *testing.T) {
	for value, want := range map[string]string{
		`7`: "<nil>", `null`: "<nil>", `"7"`: "/serial is not a number", `1.5`: "/serial is not a whole number",
	} {
		s := stream(`{"serial": ` + value + `}`)
		for range s.Members() {
			s.Int()
		}
		if got := fmt.Sprint(s.Mismatch()); got != want || s.Err() != nil {
			t.Errorf("%s gave the mismatch %q, want %q: %v", value, got, want, s.Err())
		}
	}
}

func TestErrorsGiveTheCauseWithoutQuotingTheDocument(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"the JSON is truncated":           strings.NewReader(`{"a": ["secret`),
		"the JSON is malformed at byte 6": strings.NewReader(`{"a": secret}`),
		"disk failed":                     io.MultiReader(strings.NewReader(`{"secret": `), iotest.ErrReader(errors.New("disk failed"))),
	} {
		s := NewStream(r)
		s.Node(nil)
		if got := fmt.Sprint(s.Err()); !strings.HasPrefix(got, want) || strings.Contains(got, "secret") {
			t.Errorf("got %q, want %q", got, want)
		}
		s.Reset(strings.NewReader(`true`))
		if !s.Bool() || s.Err() != nil {
			t.Errorf("Reset kept the error %v", s.Err())
		}
	}
}

func TestGetStepsThroughBlocksAndInheritsMarks(t *testing.T) {
	n := stream(`{"metadata": [{"labels": {"k": "v"}}], "other": null}`).Node(nil)
	n.Member("metadata").Marks = Sensitive
	if got := n.Get("metadata", "labels", "k"); got.Text != "v" || !got.Is(Sensitive) {
		t.Errorf("got %+v, want a sensitive v", got)
	}
	if got := n.Get("metadata").Elements()[0]; !got.Is(Sensitive) {
		t.Errorf("the element %+v lost its list's mark", got)
	}
	if !n.Get("other").Exists() || n.Get("missing", "k").Exists() {
		t.Error("a null must exist, and a missing member must not")
	}
	edited := n.With("other", Node{Kind: String, Text: "new"})
	if got := show(edited.Get("other")) + " " + show(n.Get("other")); got != "new null" {
		t.Errorf("the copy and the original have %s, want new null", got)
	}
}

func TestStringsSurviveCacheCollisions(t *testing.T) {
	var cache stringCache
	for i := range 4 * len(cache) {
		if want := fmt.Sprint(i); cache.get([]byte(want)) != want {
			t.Fatalf("the cache returned another string for %s", want)
		}
	}
}
