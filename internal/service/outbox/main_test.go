package outbox_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testenv.CollectLess()
	m.Run()
}
