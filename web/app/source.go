package app

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/auth"
)

// MayReadCode reports whether the user may see a project's code and its history.
// Whoever can read a private project has been given its repository too.
func (a *App) MayReadCode(scope Scope) bool {
	if scope.Project == nil || !scope.Access.Has(auth.Read) {
		return false
	}
	return !scope.Public || scope.Access.Has(auth.Maintain) || a.Source.Public(scope.ID)
}

// SourceWait is how long a page waits for the source.
const SourceWait = 3 * time.Second

// ReadSource calls read if the user may see the project's code, for as long as a page can wait. It returns a note of any failure.
func (a *App) ReadSource(ctx context.Context, scope Scope, read func(context.Context, *source.Repo) error) (note string) {
	if !a.MayReadCode(scope) {
		return ""
	}
	ctx, cancel := a.Store.Clock().WithTimeout(ctx, SourceWait)
	defer cancel()
	if err := a.Source.Read(ctx, scope.ID, func(repo *source.Repo) error { return read(ctx, repo) }); err != nil {
		return SourceNote(err)
	}
	return ""
}

// SourceNote words an error of the source for a page.
func SourceNote(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "The source is taking long to read. Load the page again in a moment."
	}
	return "Shown without the source: " + err.Error() + "."
}

// twoStatements warns of a cluster that the source would split, were it open and not pinned.
func twoStatements(signatures []*store.Signature) []string {
	var located [][]statement.Statement
	for _, g := range signatures {
		if s := g.Fingerprint.Statements; len(s) == 1 {
			located = append(located, s)
		}
	}
	// A statement may be followed through several forms, so only one that is like no earlier one counts.
	for i, s := range located {
		if i > 0 && !slices.ContainsFunc(located[:i], func(earlier []statement.Statement) bool { return statement.RelateAll(earlier, s).One() }) {
			first := located[0][0]
			return []string{fmt.Sprintf("This may be two bugs: the source shows two statements, at %s:%d and at %s:%d. Split its signatures to part them.",
				first.File(), first.Line, s[0].File(), s[0].Line)}
		}
	}
	return nil
}

// StatusFor keeps an address that the administrator set, and errors that may repeat it, from others.
func StatusFor(scope Scope, status mirror.Status) mirror.Status {
	if status.URL == "" || scope.Access.Has(auth.Administer) {
		return status
	}
	if status.URL = ""; status.Detail != "" {
		status.Detail = "the repository that the administrator set could not be read"
	}
	return status
}

// ownLine finds the last line that a reason names, which is that of the crash being placed.
var ownLine = regexp.MustCompile(`^(.*(?:failure|the other) at )[^\s"]+\.go:\d+`)

// Quote puts a crash's code in a reason about it, in place of its line. Stored
// reasons name only the line, since not all their readers may see code.
func Quote(reason string, c *store.Crash) string {
	if c.Code == "" || !strings.Contains(reason, ".go:") {
		return reason
	}
	at := ownLine.FindStringSubmatchIndex(reason)
	if at == nil {
		return reason
	}
	return reason[:at[3]] + "`" + c.Code + "`" + reason[at[1]:]
}
