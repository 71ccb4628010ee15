package deploy

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFormatted(t *testing.T) {
	tool(t, filepath.Join(checkout(t), module), "terraform", "fmt", "-check", "-diff", "-recursive", "-no-color")
}

func TestLinted(t *testing.T) {
	root := checkout(t)
	config := filepath.Join(root, module, ".tflint.hcl")
	for _, dir := range append(examples, module) {
		tool(t, filepath.Join(root, dir), "tflint", "--no-color", "--config="+config)
	}
}

// Each example calls the module, so this validates that too.
func TestValid(t *testing.T) {
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			root := checkout(t)
			for _, example := range examples {
				dir := filepath.Join(root, example)
				initialize(t, dir, name)
				tool(t, dir, name, "validate", "-no-color")
			}
		})
	}
}

func TestInputs(t *testing.T) {
	root := checkout(t)
	// Archiving the source takes most of each plan's time, and no input affects it.
	must(t, os.RemoveAll(filepath.Join(root, "internal")))
	dir := filepath.Join(root, module)
	initialize(t, dir, "terraform")
	tool(t, dir, "terraform", "test", testDirectory, "-no-color")
}
