package tfcode

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const unitFile = "terragrunt.hcl"

func isUnit(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, unitFile))
	return err == nil
}

// unit is a Terragrunt unit's configuration, as far as it is static.
type unit struct {
	dir string
	// configs has its own file last, after those that it includes.
	configs []*config
	// hasUnknownFiles means that it may generate code which is not known, such as a provider's block.
	hasUnknownFiles bool
	// varFiles are those that it gives an apply. hasUnknownVariables means that it may give any other value too.
	varFiles            []string
	hasUnknownVariables bool
	unknowns            []string
	// read keeps what read_terragrunt_config() has given, by path, and opened counts all its files.
	read   map[string]site
	opened int
}

func (e *evaluation) readUnit(dir string) (*unit, error) {
	u := &unit{dir: dir, read: map[string]site{}}
	own, err := e.openConfig(filepath.Join(dir, unitFile), dir, u)
	if err != nil {
		return nil, err
	}
	exposed := map[string]site{}
	for _, include := range own.blocks("include") {
		p := place{block{include}, own.top}
		path, isKnown := textOf(p.setting("path"))
		included, err := e.openConfig(absolute(dir, path), dir, u)
		if !isKnown || errors.Is(err, errOutside) {
			u.noteUnknown(include.DefRange, "the file that it includes")
			u.configs, u.hasUnknownFiles = append(u.configs, nil), true
			continue
		} else if err != nil {
			return nil, err
		}
		name := strings.Join(include.Labels, "")
		included.includedFrom, included.mergeStrategy = map[string]string{"": included.node.dir, name: included.node.dir}, p.block.constant("merge_strategy")
		own.includedFrom[name], exposed[name] = included.node.dir, included.asObject()
		if included.mergeStrategy != "no_merge" {
			u.configs = append(u.configs, included)
		}
	}
	own.expose(exposed)
	u.configs = append(u.configs, own)
	for _, g := range u.generated() {
		u.hasUnknownFiles = u.hasUnknownFiles || g.file == nil
	}
	u.readExtraArguments()
	return u, nil
}

func (u *unit) noteUnknown(at hcl.Range, what string) {
	text := fmt.Sprintf("%s:%d: %s is not known without running Terragrunt", at.Filename, at.Start.Line, what)
	if !slices.Contains(u.unknowns, text) {
		u.unknowns = append(u.unknowns, text)
	}
}

// input returns where the unit sets a variable of its module. The site has no expr if that is not known.
func (u *unit) input(name string) (from site, isGiven bool) {
	for _, c := range u.configs {
		if c == nil {
			from, isGiven = site{}, true
			continue
		}
		inputs := c.inputs()
		e, isHere := inputs.entries[name]
		mergesDeeply := isGiven && isHere && !e.value.Type().IsPrimitiveType() && u.mergesDeeply()
		switch {
		case mergesDeeply, !isHere && !inputs.hasAllKeys:
			from, isGiven = site{}, true
		case isHere && !e.value.IsNull():
			from, isGiven = e.from.holding(e.value), true
		}
	}
	return from, isGiven
}

// holding returns the site if it has a value, and else a constant of that value in its place.
func (s site) holding(value cty.Value) site {
	if s.value().RawEquals(value) {
		return s
	}
	at := s.expr.Range()
	at.Filename = templateName(strings.TrimSuffix(at.Filename, templateSuffix))
	return s.at(&hclsyntax.LiteralValueExpr{Val: value, SrcRange: at})
}

func (u *unit) mergesDeeply() bool {
	return slices.ContainsFunc(u.configs, func(c *config) bool { return c != nil && c.mergeStrategy == "deep" })
}

// last returns the last of the unit's blocks of a type that has an attribute.
func (u *unit) last(blockType, attribute string) (p place, exists bool) {
	for _, c := range u.configs {
		for _, b := range c.blocks(blockType) {
			if (block{b}).rawAttribute(attribute) != nil {
				p, exists = place{block{b}, c.top}, true
			}
		}
	}
	return p, exists
}

// generatedFile is what a generate block makes. Its file is nil if that is not known.
type generatedFile struct {
	file *file
	// yields means that a file of the module's own stays.
	yields bool
}

// generated returns the files of code that the unit generates, by name.
func (u *unit) generated() map[string]generatedFile {
	byLabel := map[string]place{}
	for _, c := range u.configs {
		for _, b := range c.blocks("generate") {
			byLabel[strings.Join(b.Labels, "")] = place{block{b}, c.top}
		}
	}
	files := map[string]generatedFile{}
	for _, label := range sortedKeys(byLabel) {
		p := byLabel[label]
		name, nameIsKnown := textOf(p.setting("path"))
		isDisabled, _ := textOf(p.setting("disable"))
		if isDisabled == "true" || nameIsKnown && !isConfiguration(name) {
			continue
		}
		g := generatedFile{file: p.contents(), yields: p.block.constant("if_exists") == "skip"}
		if g.file == nil || !nameIsKnown || !p.setting("disable").IsKnown() {
			g.file = nil
			u.noteUnknown(p.block[0].DefRange, "the file that it generates, and so any default_labels,")
		}
		files[name] = g
	}
	return files
}

// contents parses a generate block's text, with the lines that it has in Terragrunt's file.
func (p place) contents() *file {
	text, isKnown := textOf(p.setting("contents"))
	if !isKnown || nesting([]byte(text)) > maxNesting {
		return nil
	}
	at := p.block.attribute("contents").Range()
	start := hcl.Pos{Line: min(at.Start.Line+1, at.End.Line), Column: 1}
	parsed, diags := hclsyntax.ParseConfig([]byte(text), templateName(at.Filename), start)
	if diags.HasErrors() {
		return nil
	}
	meterLoops(parsed.Body.(*hclsyntax.Body))
	return &file{path: at.Filename, body: parsed.Body}
}

func (r *Root) loadUnit(e *evaluation) error {
	u, err := e.readUnit(r.Dir)
	if err != nil {
		return err
	}
	top, workDir := &node{}, u.cachedDir()
	dir := r.Dir
	if p, hasSource := u.last("terraform", "source"); hasSource {
		source, _ := textOf(p.setting("source"))
		dir, top.isInstalled = r.sourceDir(source, workDir)
	}
	if dir == "" {
		return fmt.Errorf("%s: %w", r.Dir, ErrNotDownloaded)
	}
	files, err := r.unitFiles(u, dir)
	if err != nil {
		return err
	} else if len(files) == 0 {
		return fmt.Errorf("%s: %w", r.Dir, ErrNoModule)
	}
	top.module, err = newModule(dir, files)
	if err != nil {
		return err
	}
	if err := r.loadTree(top, cmp.Or(workDir, r.Dir)); err != nil {
		return err
	}
	r.Backend = r.readBackend(e)
	if p, hasRemoteState := u.last("remote_state", "backend"); hasRemoteState {
		r.Backend = u.remoteState(p)
	}
	for _, name := range sortedKeys(top.variables) {
		if from, isGiven := u.input(name); isGiven && !from.value().IsWhollyKnown() {
			u.noteUnknown(u.configs[len(u.configs)-1].body.SrcRange, "the input "+name)
		}
	}
	r.Warnings = append(r.Warnings, u.unknowns...)
	return nil
}

// ErrNotDownloaded means that a unit's source is not in the checkout, and that its cache has no copy.
var ErrNotDownloaded = errors.New("its module is not in this checkout, or is another version; run `terragrunt init` there first")

// ErrNoModule means that a Terragrunt file is no unit, as when it is only there to be included.
var ErrNoModule = errors.New("it has neither a source nor .tf files; name the directory of a unit")

// sourceDir returns the directory of a unit's module: the source itself if that is in the checkout, or else its copy.
func (r *Root) sourceDir(source, cachedDir string) (dir string, isCopy bool) {
	isPath := strings.HasPrefix(source, ".") || filepath.IsAbs(source)
	if dir, err := r.checkout.locateCode(absolute(r.Dir, source)); isPath && err == nil {
		return dir, false
	}
	if r.isOutdated(cachedDir, source) {
		return "", true
	}
	return cachedDir, true
}

// isOutdated reports whether a cache has another version than a remote source names. Terragrunt notes that as a
// digest of the URL's query.
func (r *Root) isOutdated(cachedDir, source string) bool {
	_, query, hasVersion := strings.Cut(source, "?")
	values, err := url.ParseQuery(query)
	for dir := cachedDir; hasVersion && err == nil && isWithin(r.Dir, dir) && dir != r.Dir; dir = filepath.Dir(dir) {
		if noted, err := r.checkout.read(filepath.Join(dir, ".terragrunt-source-version")); err == nil {
			digest := sha1.Sum([]byte(values.Encode()))
			return string(noted) != base64.RawURLEncoding.EncodeToString(digest[:])
		}
	}
	return false
}

// unitFiles returns the files that Terraform gets: the module's, the unit's own, and the generated ones.
func (r *Root) unitFiles(u *unit, moduleDir string) (map[string]*file, error) {
	files, err := r.checkout.filesIn(moduleDir)
	if err != nil {
		return nil, err
	}
	own, err := r.checkout.filesIn(r.Dir)
	maps.Copy(files, own)
	if len(files) == 0 {
		return nil, err
	}
	for name, g := range u.generated() {
		if g.file != nil && (files[name] == nil || !g.yields) {
			files[name] = g.file
		}
	}
	return files, err
}

// cachedDir returns the directory in which Terragrunt last ran Terraform for the unit, or "".
func (u *unit) cachedDir() (dir string) {
	var newest time.Time
	_ = filepath.WalkDir(filepath.Join(u.dir, ".terragrunt-cache"), func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case entry.IsDir() && (entry.Name() == ".terraform" || entry.Name() == ".git"):
			return filepath.SkipDir
		case entry.Name() == ".terragrunt-module-manifest" && isUnit(filepath.Dir(path)):
			if info, err := entry.Info(); err == nil && info.ModTime().After(newest) {
				dir, newest = filepath.Dir(path), info.ModTime()
			}
		}
		return nil
	})
	return dir
}

func (u *unit) remoteState(p place) Backend {
	backendType, _ := textOf(p.setting("backend"))
	if backendType == "local" {
		return Backend{}
	} else if backendType != "gcs" {
		return otherBackend(backendType)
	}
	settings := site{expr: cmp.Or[hclsyntax.Expression](p.block.attribute("config"), unknownExpr), scope: p.scope}.evaluateMap(0)
	setting := func(name string) cty.Value {
		if e, exists := settings.entries[name]; exists {
			return e.value
		} else if settings.hasAllKeys && !u.mergesDeeply() {
			return cty.StringVal("")
		}
		return cty.DynamicVal
	}
	return bucketBackend(setting("bucket"), setting("prefix"))
}
