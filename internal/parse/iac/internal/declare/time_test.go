package declare_test

import (
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

func TestOnlyATimeThatCanBeStoredIsRead(t *testing.T) {
	for text, want := range map[string]time.Time{
		"2026-01-05T11:00:00+01:00": time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC),
		"9999-12-31T23:59:59-05:00": {},
		"0000-01-01T00:00:00+05:00": {},
		"yesterday":                 {},
	} {
		if got := declare.Time(text); !got.Equal(want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
