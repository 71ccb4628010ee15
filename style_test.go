package driftsentinel_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"testing"
)

// An if or a switch may declare what it asks about, as in "if err := f(); err != nil", and may change nothing.
func TestConditionsOnlyAsk(t *testing.T) {
	files := token.NewFileSet()
	check := func(node ast.Node) bool {
		var header ast.Stmt
		switch statement := node.(type) {
		case *ast.IfStmt:
			header = statement.Init
		case *ast.SwitchStmt:
			header = statement.Init
		}
		assignment, isAssignment := header.(*ast.AssignStmt)
		declares := isAssignment && assignment.Tok == token.DEFINE
		if header != nil && !declares {
			t.Errorf("%s: do this on a line of its own, and ask on the next", files.Position(header.Pos()))
		}
		return true
	}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, check)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
