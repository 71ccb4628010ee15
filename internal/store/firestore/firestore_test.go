package firestore_test

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/firestore"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/storetest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestConforms(t *testing.T) {
	t.Setenv("FIRESTORE_EMULATOR_HOST", testenv.Firestore(t))
	storetest.Run(t, func(t *testing.T) (a, b store.Store) {
		project := "p" + strings.ToLower(rand.Text())
		open := func() store.Store {
			s, err := firestore.Open(t.Context(), project, "drift")
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { s.Close() })
			return s
		}
		return open(), open()
	})
}
