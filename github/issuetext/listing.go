// Package issuetext reads what an issue or comment says: its crashes, the files
// that it links, and the version that its author ran.
package issuetext

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/store"
)

// Listing returns what is remembered of an issue.
func Listing(site rest.Site, repo string, i *rest.Issue) *store.Listing {
	l := &store.Listing{
		Number: i.Number, URL: i.URL, Title: redact.String(i.Title), Author: i.User.Login, State: cmp.Or(i.State, "open"), StateReason: i.StateReason,
		Pull: i.Pull != nil, Locked: i.Locked, CreatedAt: i.CreatedAt, UpdatedAt: i.UpdatedAt, Version: StatedVersion(i.Body, repo),
	}
	if !strings.HasPrefix(l.URL, "http") {
		l.URL = fmt.Sprintf("%s/%s/issues/%d", site.Web, repo, i.Number)
	}
	if l.State == "closed" {
		l.ClosedAt = cmp.Or(i.ClosedAt, i.CreatedAt)
	}
	if i.Milestone.State != "open" { // an open one is a plan, not a release
		l.Milestone = VersionIn(i.Milestone.Title)
	}
	return l
}

// Stored returns a listed issue as links and reports name it.
func Stored(repo store.Repo, l *store.Listing) *triage.Issue {
	address := rest.InRepo(l.URL, repo.Name) // it may have been listed before a rename
	return &triage.Issue{
		URL: address, Repo: repo.Name, Number: l.Number, Title: l.Title, State: l.State, StateReason: l.StateReason,
		Pull: l.Pull, Locked: l.Locked, Private: repo.Private, CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, ClosedAt: l.ClosedAt,
	}
}
