package main

import (
	"os"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

// groupSamples groups a cut map race, a whole one, and two releases of another bug.
func groupSamples(t *testing.T) []groupedCrash {
	t.Helper()
	t.Chdir(t.TempDir())
	cut, _, _ := strings.Cut(sample.Text("map-race", "v1.2.0"), sample.Module)
	command := groupCommand{Files: []string{"cut", "race", "missing", "old", "new"}}
	for name, text := range map[string]string{
		"cut": cut, "race": sample.Text("map-race", "v1.2.0"),
		"old": sample.Text("page-index", "v1.1.0"), "new": sample.Text("page-index", "v1.2.0"),
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	crashes, failed := command.read(t.Context())
	if !failed {
		t.Error("the missing file went unnoticed")
	}
	if err := groupCrashes(t.Context(), crashes, command.options()); err != nil {
		t.Fatal(err)
	}
	return crashes
}

func TestGroupJSON(t *testing.T) {
	var got strings.Builder
	if err := writeGroupJSON(&got, groupSamples(t)); err != nil {
		t.Fatal(err)
	}
	const want = `{"file":"cut","index":0,"cluster":null,"similar":[1]}
{"file":"race","index":0,"cluster":1,"similar":[]}
{"file":"old","index":0,"cluster":2,"similar":[]}
{"file":"new","index":0,"cluster":2,"similar":[]}
`
	if got.String() != want {
		t.Errorf("got:\n%swant:\n%s", &got, want)
	}
}

func TestGroupForPeople(t *testing.T) {
	crashes := groupSamples(t)
	crashes[1].file = "race\x1b[2J"
	var got strings.Builder
	writeClusters(&got, crashes, cluster.Options{})
	for _, want := range []string{
		"Cluster 1: concurrent map writes in stats.(*Views).Add\n  race\uFFFD[2J (v1.2.0)\n  Suspect: goroutine",
		"  new (v1.2.0)  The same failure in catalog.(*Book).page, though the function was renamed",
		"Incomplete: concurrent map writes\n",
		"Similar to cluster 1",
		"Crashes: 4. Clusters: 2. Incomplete: 1.",
	} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &got)
		}
	}
}

func TestGroupOwnsUpToAnUnknownStatement(t *testing.T) {
	dir := sourcetest.Repository(t, sourcetest.Revisions())
	logs := map[string]string{"buyer": sourcetest.Crash(t, "no-buyer", "v1.0.0"), "seller": sourcetest.Crash(t, "no-seller", "v1.0.0")}
	logs["unknown"] = "version: v9.0.0\n" + logs["buyer"]
	t.Chdir(t.TempDir())
	for name, text := range logs {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for files, want := range map[string]string{
		"unknown seller":       "  seller\n  unknown (v9.0.0)  The same failure, reached by the same calls. The source shows the statement of only one",
		"unknown seller buyer": "Cluster 1: nil pointer dereference in till.(*Order).receipt\n  buyer\n  unknown",
	} {
		command := groupCommand{Files: strings.Fields(files), sourceFlag: sourceFlag{Source: dir}}
		if err := command.openSource(t.Context()); err != nil {
			t.Fatal(err)
		}
		crashes, _ := command.read(t.Context())
		if err := groupCrashes(t.Context(), crashes, command.options()); err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		writeClusters(&got, crashes, command.options())
		if !strings.Contains(got.String(), want) || strings.Contains(got.String(), "(1.00)") {
			t.Errorf("%s:\n%s", files, &got)
		}
	}
}
