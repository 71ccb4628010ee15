package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
)

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// reading opens a file, or standard input for "-", and puts its name to any error.
func (c *cli) reading(path string, read func(io.Reader) error) error {
	file, err := input.Open(path, c.Stdin)
	if err == nil {
		defer file.Close()
		err = read(file)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", displayName(path), err)
	}
	return nil
}

func (c *cli) readDocument(path string) (doc *iac.Document, err error) {
	err = c.reading(path, func(r io.Reader) error {
		doc, err = reader.Read(r)
		return err
	})
	return doc, err
}

func oneStdin(paths ...string) error {
	if i := slices.Index(paths, "-"); i >= 0 && slices.Contains(paths[i+1:], "-") {
		return errors.New(`"-" is given twice, and standard input can be read only once`)
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func uncompressed(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
}

// findStates lists the files under a directory that may be states. Backups, history and the tools'
// own caches are not.
func findStates(dir string) (paths []string, err error) {
	// The separator makes the walk follow a link that is named directly.
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			paths = append(paths, path) // reading it gives the cause
			return nil                  //nolint:nilerr // one unreadable folder must not hide the others
		}
		name := entry.Name()
		inPulumi := filepath.Base(filepath.Dir(path)) == ".pulumi"
		isPulumiInternal := inPulumi && name != "stacks"
		isToolCache := slices.Contains([]string{".terraform", ".git", "node_modules", ".terragrunt-cache"}, name)
		skip := isPulumiInternal || isToolCache
		switch {
		case entry.IsDir() && skip:
			return filepath.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".tfstate", ".json"}, filepath.Ext(uncompressed(name))):
			paths = append(paths, filepath.Clean(path))
		}
		return nil
	})
	return paths, err
}

// mustBeState reports whether a file's name alone says that it is a state.
func mustBeState(path string) bool {
	return filepath.Ext(uncompressed(path)) == ".tfstate" || strings.Contains(filepath.ToSlash(path), ".pulumi/stacks/")
}

// localWorkspace returns the workspace of a state that lies where the local backend keeps it, or "".
func localWorkspace(path string) string {
	const workspaces = "terraform.tfstate.d"
	absolute, err := filepath.Abs(path)
	if err != nil || filepath.Base(absolute) != "terraform.tfstate" {
		return ""
	}
	dir := filepath.Dir(absolute)
	switch {
	case filepath.Base(filepath.Dir(dir)) == workspaces:
		return filepath.Base(dir)
	case isDir(filepath.Join(dir, workspaces)):
		return "default"
	}
	return ""
}

// stackName names a state after its place under root, which is a directory or the file itself.
func stackName(root, path string, doc *iac.Document) string {
	if doc.Tool == ownership.Pulumi && doc.Lineage != "" {
		return doc.Lineage
	}
	if path == "-" {
		return "stdin"
	}
	if root == path {
		root = filepath.Dir(path)
	}
	relative, _ := filepath.Rel(root, path)
	relative = uncompressed(relative)
	parts := strings.Split(filepath.ToSlash(strings.TrimSuffix(relative, filepath.Ext(relative))), "/")
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "terraform.tfstate.d" })
	// Terraform's own file name says nothing, so its folder's name stands in.
	if parts[len(parts)-1] == "terraform" {
		parts = parts[:len(parts)-1]
	}
	if absolute, err := filepath.Abs(root); len(parts) == 0 && err == nil {
		return filepath.Base(absolute)
	}
	return strings.Join(parts, "/")
}
