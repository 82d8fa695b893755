package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// history waits until the search for a cluster's fix has given a result that passes a test.
func (s story) history(id int64, done func(*wire.History) bool) (h *wire.History) {
	s.t.Helper()
	webtest.Eventually(s.t, "the history", func() bool {
		h = s.cluster(id).History
		return h != nil && h.LastChange != nil && done(h)
	})
	return h
}

func isFixed(h *wire.History) bool { return h.PerhapsFixedBy != nil }

func TestProbableFixIsOnlySuggested(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		dir := sourcetest.Repository(s.t, sourcetest.Revisions())
		fix := sourcetest.Git(s.t, dir, "rev-parse", "v1.2.0")
		summary := "Probably fixed in v1.2.0, by " + fix[:7] + "."
		buyer, card := s.till("no-buyer", "v1.0.0"), s.till("no-card", "v1.0.0")
		s.turnOn(dir)
		// Nobody has asked about the cluster yet.
		webtest.Eventually(s.t, "the list", func() bool { return len(s.list("view=probably-fixed")) > 0 })
		h := s.history(buyer.Cluster.ID, isFixed)
		s.equal("suggested", fmt.Sprintln(s.cluster(buyer.Cluster.ID).Status, h.PerhapsFixedBy.Hash, h.FixedIn), fmt.Sprintln("open", fix, "v1.2.0"))
		s.history(card.Cluster.ID, func(h *wire.History) bool { return !isFixed(h) })
		s.equal("listed", s.list("view=probably-fixed"), []int64{buyer.Cluster.ID})
		s.Admin("GET", "/clusters/1", "").Want(200, summary, "It guards <code", "Resolve with this fix")
		s.Admin("GET", "/reports/"+reportID(buyer), "").Want(200, summary, "Try v1.2.0 or later")
		s.Admin("GET", "/reports/"+reportID(s.till("no-order", "v1.0.0")), "").Want(200, "<code>o</code> was nil.")
		s.equal("in the answer to a post", s.till("no-buyer", "v1.1.0").ProbableFix.Summary, summary)

		// With only a commit to go by, and GitHub down, the mirror tells which builds have it.
		s.change("PATCH", 1, "", fmt.Sprintf(`{"status":"resolved","fix_commit":%q}`, fix))
		s.equal("listed once resolved", len(s.list("view=probably-fixed")), 0)
		s.equal("before the fix", s.till("no-buyer", "v1.1.0").Verdict, "fixed")
		contradicted := s.Post(sourcetest.Crash(s.t, "no-buyer", "v1.1.0"), "commit="+fix)
		s.equal("old lines that state the fix's commit", fmt.Sprint(contradicted.Verdict, strings.Contains(contradicted.Reason, "do not match")), "recurredtrue")
	})
}

func TestProbablyFixedClustersAreResolvedTogether(t *testing.T) {
	s := startWith(t, web.Config{})
	start := sourcetest.Revisions()[0]
	buyer := sourcetest.Tagged(sourcetest.Edit(t, start, "Allow no buyer", sourcetest.BuyerGuard...), "v1.0.1")
	card := sourcetest.Edit(t, buyer, "Allow no card", "\tallowed :=", "\tif o.Card == nil {\n\t\treturn false\n\t}\n\tallowed :=")
	dir := sourcetest.Repository(t, []sample.Revision{start, buyer, card})
	s.turnOn(dir)
	s.history(s.till("no-buyer", "v1.0.0").Cluster.ID, isFixed)
	s.history(s.till("no-card", "v1.0.0").Cluster.ID, isFixed)
	s.Admin("POST", "/projects/acme/shelf/bulk", "action=fixes&cluster=1&cluster=2").Want(303)
	for id, want := range map[int64]string{1: "[v1.0.1] " + sourcetest.Git(t, dir, "rev-parse", "v1.0.1"), 2: "[] " + sourcetest.Git(t, dir, "rev-parse", "main")} {
		c := s.cluster(id)
		s.equal("resolved", fmt.Sprint(c.Status, " ", c.FixedIn, " ", c.FixCommit), "resolved "+want)
	}
}

func TestFixThatACrashOutlivesIsTakenBack(t *testing.T) {
	s := startWith(t, web.Config{})
	start := sourcetest.Revisions()[0]
	// It sounds like a fix, and moves no line.
	attempt := sourcetest.Tagged(sourcetest.Edit(t, start, "Fix a panic", `"from "`, `"by "`), "v1.0.1")
	s.turnOn(sourcetest.Repository(t, []sample.Revision{start, attempt}))
	id := s.till("no-buyer", "v1.0.0").Cluster.ID
	s.history(id, isFixed)
	again := s.Post(sourcetest.Crash(t, "no-buyer", "v1.0.0"), "version=v1.0.1")
	s.equal("told to the build that has it", again.ProbableFix == nil && again.Cluster.ID == id, true)
	s.history(id, func(h *wire.History) bool { return !isFixed(h) && len(h.FixCandidates) == 0 })
}

func TestPrefixedTagsTellWhoHasTheFix(t *testing.T) {
	s := startWith(t, web.Config{})
	start := sourcetest.Tagged(sourcetest.Revisions()[0], "users/v0.7.0")
	billing := sourcetest.Tagged(sourcetest.Edit(t, start, "Bill more", "Limit int", "Limit  int"), "billing/v1.0.0")
	fix := sourcetest.Tagged(sourcetest.Edit(t, billing, "Allow no buyer", sourcetest.BuyerGuard...), "users/v0.7.1")
	broken := sourcetest.Tagged(sourcetest.Edit(t, billing, "Simplify"), "users/v0.8.0")
	dir := sourcetest.Repository(t, []sample.Revision{start, billing, fix, broken})
	s.turnOn(dir)
	crash := sourcetest.Crash(t, "no-buyer", "v1.0.0")
	id := s.Post(crash, "version=users/v0.7.0").Cluster.ID
	s.change("PATCH", id, "", fmt.Sprintf(`{"status":"resolved","fix_commit":%q}`, sourcetest.Git(t, dir, "rev-parse", "users/v0.7.1")))
	s.equal("by its tag", s.Post(crash, "version=users/v0.7.0").Verdict, "fixed")
	s.equal("by its component", s.Post(crash, "version=users@0.7.0").Verdict, "fixed")
	unstated := s.Post(crash, "").Matches
	s.equal("the lines match "+unstated, strings.HasPrefix(unstated, "billing/v1.0.0, and users/v0.7.0"), true)
	s.equal("after the fix", s.Post(crash, "version=users/v0.8.0").Verdict, "regression")
}
