// Package locks reads from Go source what package hang needs: which locks a function
// holds on each line, what the line waits for, and which exits leave a lock locked.
// Nothing is built or run, and code that does not compile is read as far as it goes.
package locks

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
)

// Tree is the source of one build.
type Tree interface {
	// Files returns the text of a directory's Go files, by their paths.
	Files(ctx context.Context, dir string) (map[string]string, error)
	// Dir returns the directory of an import path, if it is the project's own.
	Dir(importPath string) (string, bool)
}

// maxImports bounds the packages that are read only for their types.
const maxImports = 100

type reader struct {
	tree     Tree
	files    *token.FileSet
	imported map[string]*types.Package
	code     *hang.Code
}

// Read describes places, which are listed by the paths of their files. Locks take
// a package's types, so without withLocks only the places' own files are parsed.
func Read(ctx context.Context, tree Tree, places map[string][]hang.Place, withLocks bool) (*hang.Code, error) {
	r := &reader{tree: tree, files: token.NewFileSet(), imported: map[string]*types.Package{}}
	r.code = &hang.Code{Lines: map[hang.Place]*hang.Line{}, Leaks: map[string][]hang.Leak{}}
	byDir := map[string][]string{}
	for _, file := range slices.Sorted(maps.Keys(places)) {
		byDir[path.Dir(file)] = append(byDir[path.Dir(file)], file)
	}
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		texts, err := tree.Files(ctx, dir)
		if err != nil {
			return nil, err
		}
		for _, files := range r.parsePackages(texts, byDir[dir], withLocks) {
			for _, file := range files {
				if name := r.pathOf(file); places[name] == nil {
					dropBodies(file, texts[name])
				}
			}
			p := newPkg(r.files, files)
			if withLocks {
				if err := r.importFor(ctx, files, places); err != nil {
					return nil, err
				}
				r.check(dir, files, p.info)
				p.readLocks()
			}
			for _, file := range files {
				for _, place := range places[r.pathOf(file)] {
					if line := p.describe(file, place); line != nil {
						r.code.Lines[place] = line
					}
				}
			}
			p.addLeaks(r.code.Leaks, places[r.pathOf(files[0])][0])
		}
	}
	return r.code, ctx.Err()
}

func (r *reader) pathOf(file *ast.File) string { return r.files.File(file.FileStart).Name() }

func (r *reader) parse(name, text string) *ast.File {
	file, _ := parser.ParseFile(r.files, name, text, parser.SkipObjectResolution) // it returns what it could read
	if file == nil || !file.Package.IsValid() {
		return nil
	}
	return file
}

// parsePackages returns the packages of the named files, which come first in them: of two
// files for different systems, the declarations of the first count.
func (r *reader) parsePackages(texts map[string]string, named []string, whole bool) (packages [][]*ast.File) {
	names := slices.Clone(named)
	withTests := slices.ContainsFunc(named, isTest)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if whole && !slices.Contains(named, name) && (withTests || !isTest(name)) {
			names = append(names, name)
		}
	}
	for i, name := range names {
		file := r.parse(name, texts[name])
		if file == nil {
			continue
		}
		at := slices.IndexFunc(packages, func(files []*ast.File) bool { return files[0].Name.Name == file.Name.Name })
		if at >= 0 {
			packages[at] = append(packages[at], file)
		} else if i < len(named) {
			packages = append(packages, []*ast.File{file})
		}
	}
	return packages
}

// lockWords are those of which a function has one if it takes a lock, calls a helper that does, or sets one up.
var lockWords = []string{"lock", "cond", "mutex", ".mu"}

// dropBodies leaves out the functions that have nothing to do with locks. In a large package, checking them takes most of the time.
func dropBodies(file *ast.File, text string) {
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil {
			body := strings.ToLower(text[f.Body.Pos()-file.FileStart : min(int(f.Body.End()-file.FileStart), len(text))])
			if !slices.ContainsFunc(lockWords, func(word string) bool { return strings.Contains(body, word) }) {
				f.Body = nil
			}
		}
	}
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// importFor reads the declarations of the project's packages that the places' files import, if they lock anything.
func (r *reader) importFor(ctx context.Context, files []*ast.File, places map[string][]hang.Place) error {
	for _, file := range files {
		if places[r.pathOf(file)] == nil || !mentionsLock(file) {
			continue
		}
		for _, spec := range file.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			dir, own := r.tree.Dir(importPath)
			if !own || r.imported[importPath] != nil || len(r.imported) >= maxImports {
				continue
			}
			texts, err := r.tree.Files(ctx, dir)
			if err != nil {
				return err
			}
			var parsed []*ast.File
			for _, name := range slices.Sorted(maps.Keys(texts)) {
				if isTest(name) {
					continue
				}
				if f := r.parse(name, texts[name]); f != nil && f.Name.Name != "main" {
					parsed = append(parsed, f)
				}
			}
			if len(parsed) > 0 {
				r.imported[importPath] = r.check(dir, parsed, nil)
			}
		}
	}
	return nil
}

// check finds what types it can. Without info it leaves out the functions' bodies.
func (r *reader) check(dir string, files []*ast.File, info *types.Info) *types.Package {
	config := types.Config{Importer: r, Error: func(error) {}, IgnoreFuncBodies: info == nil, FakeImportC: true}
	checked, _ := config.Check(dir, r.files, files, info) // the missing imports always give errors
	return checked
}

// syncSource declares as much of package sync as tells its locks apart.
const syncSource = `package sync
type Locker interface{ Lock(); Unlock() }
type Mutex struct{}
func (*Mutex) Lock(); func (*Mutex) Unlock(); func (*Mutex) TryLock() bool
type RWMutex struct{}
func (*RWMutex) Lock(); func (*RWMutex) Unlock(); func (*RWMutex) TryLock() bool
func (*RWMutex) RLock(); func (*RWMutex) RUnlock(); func (*RWMutex) TryRLock() bool; func (*RWMutex) RLocker() Locker
type Once struct{}
func (*Once) Do(func())
type Cond struct{ L Locker }
func NewCond(Locker) *Cond
func (*Cond) Wait()
`

// Import gives an empty package for any that has not been read.
func (r *reader) Import(importPath string) (*types.Package, error) {
	if r.imported[importPath] == nil && importPath == "sync" {
		r.imported[importPath] = r.check(importPath, []*ast.File{r.parse("sync.go", syncSource)}, nil)
	}
	if p := r.imported[importPath]; p != nil {
		return p, nil
	}
	empty := types.NewPackage(importPath, path.Base(importPath))
	empty.MarkComplete()
	return empty, nil
}
