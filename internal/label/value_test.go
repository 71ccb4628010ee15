package label_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/seeded"
)

func TestOnlyALongValueIsCut(t *testing.T) {
	fits := strings.Repeat("€", 341) + "x" // 1 KiB
	if v := label.ValueOf(fits); !v.Whole() || v.String() != fits {
		t.Errorf("a value of 1 KiB is kept as %q", v)
	}
	v := label.ValueOf(fits + "y")
	if v.Whole() || len(v) > 256 || !utf8.ValidString(string(v)) || !strings.Contains(v.String(), "€… (sha256:") {
		t.Errorf("a longer one is kept as %q", v)
	}
	if v == label.ValueOf(fits+"z") {
		t.Error("two long values that end differently are equal")
	}
}

func TestNoTextPosesAsAHashedValue(t *testing.T) {
	for _, v := range []label.Value{label.ValueOf("x").Redacted(), label.ValueOf(strings.Repeat("x", 2000))} {
		if posing := label.ValueOf(string(v)); posing == v || posing.IsRedacted() {
			t.Errorf("the text %q is kept as %q", string(v), string(posing))
		}
	}
}

func TestSealingKeepsOnlyEquality(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		texts := rapid.StringMatching(`[XY]{1,3}`)
		a, b := texts.Draw(t, "a"), texts.Draw(t, "b")
		redacted := label.ValueOf(a).Redacted()
		if strings.Contains(string(redacted), a) || redacted.String() != label.SensitiveText || redacted.Redacted() != redacted {
			t.Fatalf("%q is redacted as %q", a, string(redacted))
		}
		equal := redacted == label.ValueOf(b).Redacted()
		if equal != (a == b) {
			t.Fatalf("redacted, %q and %q are equal: %t", a, b, equal)
		}
	})
}

func TestEmptyIsNotAbsent(t *testing.T) {
	m := label.Labels{"blank": ""}
	if text := m.Slot("blank").Text(); text == nil || *text != "" {
		t.Errorf("an empty value is shown as %v", text)
	}
	if text := m.Slot("other").Redacted().Text(); text != nil {
		t.Errorf("an absent key is shown as %q", *text)
	}
}

func TestOnlyAStarIsSpecialInAPattern(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[a./[*]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[a./[]{0,5}`).Draw(t, "text")
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
		got := label.Pattern(pattern).Match(text)
		if got != want {
			t.Fatalf("%q matches %q: %t, want %t", pattern, text, got, want)
		}
	})
}
