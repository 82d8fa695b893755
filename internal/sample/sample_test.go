package sample

import (
	"strings"
	"testing"
)

func TestEveryBugIsRecordedInEveryRelease(t *testing.T) {
	versions := map[string][]string{}
	for _, dump := range All() {
		versions[dump.Bug] = append(versions[dump.Bug], dump.Version)
		if first, _, _ := strings.Cut(dump.Text, "\n"); !strings.HasSuffix(first, " shelf "+dump.Version) {
			t.Errorf("%s of %s starts with %q", dump.Bug, dump.Version, first)
		}
	}
	if len(versions) < 12 {
		t.Errorf("got %d bugs, want a dozen or more", len(versions))
	}
	for bug, got := range versions {
		if strings.Join(got, " ") != "v1.0.0 v1.1.0 v1.2.0 v2.0.0" {
			t.Errorf("%s is recorded in %v", bug, got)
		}
	}
}
