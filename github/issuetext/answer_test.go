package issuetext

import (
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

func TestCommentKeepsAVersionAsText(t *testing.T) {
	comment := Answer{Verdict: triage.VerdictFixed, FixedIn: []string{"v2.0.0-GH-7"}, Version: "v1` @acme/team\n#3"}.Comment()
	if want := "fixed in `v2.0.0-GH-7`; you run `v1   acme/team  3`."; !strings.Contains(comment, want) {
		t.Errorf("no %q in %q", want, comment)
	}
}
