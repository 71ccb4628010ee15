package ownership_test

import (
	"flag"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// check tries the same cases on every run, unless -rapid.seed asks for others.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestOnlyALongValueIsCut(t *testing.T) {
	fits := strings.Repeat("€", 341) + "x" // 1 KiB
	if v := ownership.ValueOf(fits); !v.Whole() || v.String() != fits {
		t.Errorf("a value of 1 KiB is kept as %q", v)
	}
	v := ownership.ValueOf(fits + "y")
	if v.Whole() || len(v) > 256 || !utf8.ValidString(string(v)) || !strings.Contains(v.String(), "€… (sha256:") {
		t.Errorf("a longer one is kept as %q", v)
	}
	if v == ownership.ValueOf(fits+"z") {
		t.Error("two long values that end differently are equal")
	}
}

func TestNoTextPosesAsAHashedValue(t *testing.T) {
	for _, v := range []ownership.Value{ownership.ValueOf("x").Redacted(), ownership.ValueOf(strings.Repeat("x", 2000))} {
		if posing := ownership.ValueOf(string(v)); posing == v || posing.IsRedacted() {
			t.Errorf("the text %q is kept as %q", string(v), string(posing))
		}
	}
}

func TestSealingKeepsOnlyEquality(t *testing.T) {
	check(t, func(t *rapid.T) {
		texts := rapid.StringMatching(`[XY]{1,3}`)
		a, b := texts.Draw(t, "a"), texts.Draw(t, "b")
		redacted := ownership.ValueOf(a).Redacted()
		if strings.Contains(string(redacted), a) || redacted.String() != ownership.SensitiveText || redacted.Redacted() != redacted {
			t.Fatalf("%q is redacted as %q", a, string(redacted))
		}
		if equal := redacted == ownership.ValueOf(b).Redacted(); equal != (a == b) {
			t.Fatalf("redacted, %q and %q are equal: %t", a, b, equal)
		}
	})
}

func TestEmptyIsNotAbsent(t *testing.T) {
	m := ownership.Labels{"blank": ""}
	if text := m.Slot("blank").Text(); text == nil || *text != "" {
		t.Errorf("an empty value is shown as %v", text)
	}
	if text := m.Slot("other").Redacted().Text(); text != nil {
		t.Errorf("an absent key is shown as %q", *text)
	}
}

func TestOnlyAStarIsSpecialInAPattern(t *testing.T) {
	check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[a./[*]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[a./[]{0,5}`).Draw(t, "text")
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
		if got := ownership.Pattern(pattern).Match(text); got != want {
			t.Fatalf("%q matches %q: %t, want %t", pattern, text, got, want)
		}
	})
}
