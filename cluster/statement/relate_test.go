package statement

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// build reads a build's functions, each written as "dir/file.go Name: line; line".
// It describes the line marked ">". Words are separated by spaces.
func build(functions ...string) (s Statement) {
	var all []Place
	for _, function := range functions {
		head, body, _ := strings.Cut(function, ": ")
		path, name, _ := strings.Cut(head, " ")
		lines := strings.Split(body, "; ")
		var hashes []Hash
		for _, line := range lines {
			hashes = append(hashes, HashOf(strings.TrimPrefix(line, ">")))
		}
		s.Funcs = append(s.Funcs, HashOf(name))
		for i, line := range lines {
			place := Place{Path: path, Func: name, Lines: hashes, At: i}
			if rest, failed := strings.CutPrefix(line, ">"); failed {
				s.Place = place
				for word := range strings.FieldsSeq(rest) {
					s.Words = append(s.Words, HashOf(word))
				}
				continue
			}
			all = append(all, place)
			if strings.HasPrefix(line, "call ") {
				s.Caller = &place
			}
		}
	}
	s.SetCopies(slices.DeleteFunc(all, func(p Place) bool { return p.Hash() != s.Hash() }))
	return s
}

func TestRelate(t *testing.T) {
	for _, c := range []struct {
		name string
		a, b Statement
		want Relation
	}{
		{"lines added around it", build("p/a.go F: a; >x; b"), build("p/a.go F: new; a; more; >x; b"), Unchanged},
		{"its neighbour", build("p/a.go F: >x . y; x . z"), build("p/a.go F: x . y; >x . z"), Other},
		{"its copy in one function", build("p/a.go F: a; >x; b; c; x; d"), build("p/a.go F: a; x; b; c; >x; d"), Other},
		{"a copy came before it", build("p/a.go F: c; >x; d"), build("p/a.go F: a; x; b; c; >x; d"), Unchanged},
		{"copies in a row", build("p/a.go F: x; >x; x"), build("p/a.go F: x; x; >x"), Other},
		{"edited", build("p/a.go F: a; >f ( x ); b"), build("p/a.go F: a; >f ( x , y ); b"), Edited},
		{"replaced", build("p/a.go F: a; >f ( x ); b"), build("p/a.go F: a; >y [ 0 ] = 1; b"), Other},
		{"a new line like it", build("p/a.go F: a; >f ( x ); b"), build("p/a.go F: a; f ( x ); >f ( y ); b"), Other},
		{"a variable renamed on both", build("p/a.go F: >f ( x . a ); f ( x . b )"), build("p/a.go F: f ( y . a ); >f ( y . b )"), Other},
		{"function renamed", build("p/a.go F: a; >x; b"), build("p/a.go G: a; >x; b"), Moved},
		{"package moved", build("p/a.go F: a; >x; b"), build("q/a.go F: c; >x; d"), Moved},
		{"renamed and edited", build("p/a.go F: a; b; >f ( x ); c"), build("p/a.go G: a; b; >f ( y ); c"), Moved},
		{"a twin function", build("p/a.go F: a; >x; b", "p/a.go G: a; x; b"), build("p/a.go F: a; x; b", "p/a.go G: a; >x; b"), Other},
		{"copied to a new function", build("p/a.go F: a; >x; b"), build("p/a.go F: a; x; b", "p/a.go G: a; >x; b"), Other},
		{"a near twin", build("p/a.go F: a; b; >f ( x ); c"), build("p/a.go F: a; b; f ( x ); c", "p/a.go G: a; b; >f ( y ); c"), Other},
		{"twins whose type was renamed", build("p/a.go T.F: >x", "p/a.go T.G: x"), build("p/a.go U.F: >x", "p/a.go U.G: x"), Moved},
		{"a short line elsewhere", build("p/a.go F: a; >return nil; b"), build("q/b.go G: c; >return nil; d"), Other},
		{"extracted", build("p/a.go F: a; >return d . owed / days"), build("p/a.go F: a; call G", "p/a.go G: >return cents / days"), Extracted},
		{"a callee that was always there", build("p/a.go F: a; >return d . owed / days", "p/a.go G: y"), build("p/a.go F: a; call G", "p/a.go G: >return cents / days"), Other},
	} {
		if got, reversed := Relate(c.a, c.b), Relate(c.b, c.a); got != c.want || reversed != c.want {
			t.Errorf("%s: got %d and, reversed, %d; want %d", c.name, got, reversed, c.want)
		}
		if c.want == Other && c.a.Key() == c.b.Key() {
			t.Errorf("%s: both have the key %s", c.name, c.a.Key())
		}
	}
}

func TestRelateAllSaysOnlyWhatHoldsForAll(t *testing.T) {
	x, y, z := build("p/a.go F: >x; y; z"), build("p/a.go F: x; >y; z"), build("p/a.go F: x; y; >z")
	if RelateAll([]Statement{x, y}, []Statement{z}) != Other || RelateAll([]Statement{x, y}, []Statement{y}) != Unknown || RelateAll(nil, []Statement{x}) != Unknown {
		t.Error("an unsure statement was taken for a sure one")
	}
}

// Statements lie in users' databases, and their keys in signatures.
func TestStoredFormat(t *testing.T) {
	s := build("p/a.go F: a; >x y")
	s.Line, s.Text = 7, "x y"
	encoded, err := json.Marshal(s)
	const want = `p F 3402250132 {"path":"p/a.go","func":"F","lines":[3826002220,3402250132],"at":1,"line":7,"words":[4245442695,4228665076],"funcs":[3272340793]}`
	if got := s.Key() + " " + string(encoded); got != want || err != nil {
		t.Errorf("got %s (%v)", got, err)
	}
}
