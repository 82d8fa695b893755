package source

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history writes an example's commit after the program's first release.
func (e example) history(t *testing.T, crash string) []sample.Revision {
	revisions := sourcetest.Revisions()[:1]
	add := func(message string, oldAndNew ...string) {
		revisions = append(revisions, sourcetest.Edit(t, revisions[len(revisions)-1], message, oldAndNew...))
	}
	moveLines := []string{"package till\n", "package till\n" + strings.Repeat("\n", 60)}
	if e.unplaced {
		revisions[0] = sourcetest.Edit(t, revisions[0], "Start", moveLines...)
	}
	if e.late {
		add("Make room", moveLines...)
		for range 50 { // a day each
			add("Rest")
		}
	}
	message := strings.NewReplacer("CRASH", crash, "SHIFTED", strings.ReplaceAll(crash, ".go:", ".go:1")).Replace(cmp.Or(e.message, "Tidy"))
	if e.old == "" {
		add(message)
	} else {
		add(message, e.old, e.new)
	}
	if last := len(revisions) - 1; e.newFile != "" {
		revisions[last] = sourcetest.With(revisions[last], e.newFile, "package till\n")
	}
	return revisions
}

func TestEachEvidenceTakesItsExample(t *testing.T) {
	text := sourcetest.Crash(t, "no-buyer", "v1.0.0")
	for i := range evidences {
		row := &evidences[i]
		t.Run(row.reason, func(t *testing.T) {
			t.Parallel()
			report, err := parse.Read(strings.NewReader(text))
			check(t, err)
			repo, err := Open(t.Context(), sourcetest.Repository(t, row.example.history(t, text)))
			check(t, err)
			seen, err := repo.Locate(t.Context(), &report.Crashes[0], cluster.NewFingerprint(&report.Crashes[0]), cluster.Options{})
			check(t, err)
			g, err := repo.graph(t.Context(), allYears)
			check(t, err)
			q, err := repo.newInquiry(t.Context(), g, Bug{First: seen, Newest: seen, Issues: []int{7}})
			check(t, err)
			candidates, err := repo.candidates(t.Context(), q)
			check(t, err)
			at := slices.IndexFunc(candidates, func(c *candidate) bool { return c.Hash == repo.head.Commit })
			if at < 0 {
				t.Fatal("the example is no candidate")
			}
			q.weigh(candidates[at])
			if !slices.ContainsFunc(candidates[at].signs, func(s sign) bool { return s.evidence == row }) {
				t.Errorf("got %q", candidates[at].reason())
			}
		})
	}
}

func TestGuards(t *testing.T) {
	for _, c := range []struct{ failure, before, after, want string }{
		{"nil pointer", "use(a.b.c) //!", "if a.b == nil {\nreturn\n}\nuse(a.b.c)", "a.b"},
		{"nil pointer", "use(a.b.c) //!", "if a.b != nil {\nuse(a.b.c)\n}", "a.b"},
		{"nil pointer", "if a.on { //!\n}", "if a != nil && a.on {\n}", "a"},
		{"nil pointer", "v, _ := get()\nv.run() //!", "v, err := get()\nif err != nil {\nreturn\n}\nv.run()", "v"},
		{"nil pointer", "use(a.b.c) //!", "if a.b == nil {\nlog()\n}\nuse(a.b.c)", ""},
		{"nil pointer", "use(a.b.c) //!", "use(a.b.c)\nif a.b == nil {\nreturn\n}", ""},
		{"nil pointer", "use(a.b.c) //!", "if a.d == nil {\nreturn\n}\nuse(a.b.c)", ""},
		{"nil pointer", "use(a.b.c) //!", "if x {\nif a.b == nil {\nreturn\n}\n}\nuse(a.b.c)", ""},
		{"nil pointer", "if a == nil {\nreturn\n}\nuse(a.b) //!", "if a == nil {\nreturn\n}\nlog()\nuse(a.b)", ""},
		{"nil map", "m[k] = 1 //!", "if m == nil {\nm = map[int]int{}\n}\nm[k] = 1", "m"},
		{"out of range", "use(s[1]) //!", "if len(s) < 2 {\nreturn\n}\nuse(s[1])", "s"},
		{"out of range", "use(s[:i]) //!", "if i < 0 {\nreturn\n}\nuse(s[:i])", "s"},
		{"out of range", "use(s[1]) //!", "if len(t) < 2 {\nreturn\n}\nuse(s[1])", ""},
		{"out of range", "use(s[1]) //!", "if s == nil {\nreturn\n}\nuse(s[1])", ""},
		{"interface conversion", "n := v.(int) //!", "n, ok := v.(int)\nif !ok {\nreturn\n}", "v"},
		{"interface conversion", "n := v.(int) //!", "n := v.(int64)", ""},
		{"divide by zero", "use(sum / int64(n)) //!", "if n == 0 {\nreturn\n}\nuse(sum / int64(n))", "int64(n)"},
	} {
		before, after := "func f() {\n"+c.before+"\n}", "func f() {\n"+c.after+"\n}"
		line := strings.Count(before[:strings.Index(before, "//!")], "\n") + 1
		at := &target{crashed: map[string]int{before: line}, statements: codeLines(before)[line-1 : line]}
		got := edit{at, 0, before, after, compareLines(before, after)}.guards(failureOf(&parse.Crash{Kind: parse.KindPanic, Message: c.failure}).risks)
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q to %q guards %q", c.before, c.after, got)
		}
	}
}

func TestDeclarationsAreFoundByTheirText(t *testing.T) {
	const file = "package p\n\nfunc one() int { return 1 }\n\nvar v = T{\n}\n\nfunc (s *Set[K, V]) Add(k K) {\n\tuse(`\n}\n`)\n}\n\nfunc (T) Add() {\n}\n"
	for line, want := range map[int]string{1: "", 3: "one", 5: "", 8: "Set.Add", 11: "Set.Add", 13: "", 15: "T.Add", 99: ""} {
		d := declarationAt(file, line)
		if d.String() != want || want != "" && declarationOf(file, d.funcName) != d {
			t.Errorf("line %d is in %+v", line, d)
		}
	}
}
