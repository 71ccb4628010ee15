package remedy

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

var (
	placeholder   = regexp.MustCompile(`\{\w+\}`)
	terminalStyle = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

func (k kind) example() string { return placeholder.ReplaceAllString(k.name, "x") }

func TestEveryKindIsInTheCatalogAndFillsItsTemplates(t *testing.T) {
	for _, k := range kinds {
		if _, ok := catalog.Asset(k.assetType); !ok {
			t.Errorf("%s is not in the catalog", k.assetType)
		}
		found, parts := lookUp(k.example(), k.assetType)
		if found.name != k.name {
			t.Errorf("%s does not match its own name", k.assetType)
		}
		if left := placeholder.FindString(parts.fill(k.page+k.gcloud, verbatim)); left != "" {
			t.Errorf("%s: its name has no %s", k.assetType, left)
		}
	}
}

func TestGcloudsOwnHelpKnowsEveryCommandAndFlag(t *testing.T) {
	gcloud := testenv.Tool(t, "gcloud")
	for _, k := range kinds {
		if k.gcloud == "" {
			continue
		}
		t.Run(k.assetType, func(t *testing.T) {
			t.Parallel()
			group, _, _ := strings.Cut(k.gcloud, " update ")
			synopsis := synopsisOf(t, gcloud, group+" update")
			for _, field := range k.edits {
				exclusive := excludeEachOther(synopsis, "--update-"+string(field), "--remove-"+string(field))
				if exclusive != (k.oneFlag == field) {
					t.Errorf("gcloud takes only one of the flags for %s: %t, but the table says otherwise:\n%s", field, exclusive, synopsis)
				}
				for _, expected := range []label.Slot{{}, label.Holding("v")} {
					command, ok := Gcloud(k.example(), k.assetType, field, "k", expected)
					if !ok {
						t.Fatalf("no command for %s", field)
					}
					for word := range strings.FieldsSeq(command) {
						// --project is one of the flags that every command has and no synopsis lists.
						if flag, _, isFlag := strings.Cut(word, "="); isFlag && flag != "--project" && !strings.Contains(synopsis, flag+"=") {
							t.Errorf("%s: no %s in:\n%s", command, flag, synopsis)
						}
					}
				}
			}
		})
	}
}

// excludeEachOther reports whether a synopsis has two flags as alternatives in one group.
func excludeEachOther(synopsis, a, b string) bool {
	const alternatives = `(=\S+)?( \| --\S+)* \| `
	return regexp.MustCompile(a + alternatives + b + "|" + b + alternatives + a).MatchString(strings.Join(strings.Fields(synopsis), " "))
}

// synopsisOf asks gcloud for help, with no account and with everything that uses the network off.
func synopsisOf(t *testing.T, gcloud, command string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), gcloud, strings.Fields(command+" --help")...)
	cmd.Env = append(os.Environ(),
		"CLOUDSDK_CONFIG="+t.TempDir(),
		"CLOUDSDK_CORE_CHECK_GCE_METADATA=false",
		"CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK=true",
		"CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true",
	)
	out, err := cmd.CombinedOutput()
	_, synopsis, _ := strings.Cut(terminalStyle.ReplaceAllString(string(out), ""), "SYNOPSIS")
	synopsis, _, _ = strings.Cut(synopsis, "\nDESCRIPTION")
	if err != nil || !strings.Contains(synopsis, "gcloud "+command) {
		t.Fatalf("gcloud has no help for %q (%v):\n%s", command, err, out)
	}
	return synopsis
}
