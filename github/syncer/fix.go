package syncer

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

const (
	maxTimelinePages = 30
	// closeDelay is how long GitHub may take to close an issue after its pull request is merged.
	closeDelay = time.Minute
)

// An examiner finds out which closes were fixes, and in which version.
type examiner struct {
	run *run
	// releases are the program's, oldest first. They are loaded once, when they are needed.
	releases []release
	loaded   bool
	loadErr  error
}

func (r *run) examineCloses(ctx context.Context) error {
	if err := r.syncer.Maintain.UndoCloses(ctx, r.project.ID, Actor); err != nil {
		return err
	}
	closes, err := r.tracker.Closes(ctx, r.project.Name)
	if err == nil && r.oneOff != nil {
		closes, err = r.oneOff.choose(ctx, r, closes)
	}
	if err != nil {
		return err
	}
	e := examiner{run: r}
	for _, x := range closes {
		if r.oneOff != nil && !r.oneOff.hasRequestsFor(r, x) {
			continue
		}
		what, looked := fmt.Sprintf("Issue %d", x.Number), x.ExaminedAt.IsZero()
		if looked {
			if failed := e.examine(ctx, x); failed != nil {
				if err := r.putOff(what, failed); err != nil {
					return err
				}
				continue
			}
		}
		if x.Fixed {
			// The fix counts without its version, which the next run looks for again.
			err := e.findVersion(ctx, x)
			if err := r.putOffPart(what, err); err != nil {
				return err
			}
			looked = looked || x.Version != ""
		}
		if !looked {
			continue
		}
		if err := r.syncer.Maintain.Close(ctx, *x, Actor); err != nil {
			return err
		}
		r.sync.Retries = 0
	}
	return nil
}

func mayBeFix(x *triage.Close) bool {
	return x.StateReason != "not_planned" && x.StateReason != "duplicate"
}

type timelineEvent struct {
	Event     string    `json:"event"`
	CreatedAt time.Time `json:"created_at"`
	CommitID  string    `json:"commit_id"`
	CommitURL string    `json:"commit_url"`
	Source    struct {
		Issue rest.Issue `json:"issue"`
	} `json:"source"`
}

// examine sets Fixed and Commit. People and bots close unfixed issues "as completed", so only a commit counts.
func (e *examiner) examine(ctx context.Context, x *triage.Close) error {
	if x.Pull {
		return e.takeMerge(ctx, x, x.Number)
	}
	if !mayBeFix(x) {
		return nil
	}
	path := rest.IssuePath(e.run.project.Name, x.Number)
	events, err := rest.GetAll[timelineEvent](ctx, e.run.github, path+"/timeline", maxTimelinePages)
	if rest.Absent(err) {
		events, err = rest.GetAll[timelineEvent](ctx, e.run.github, path+"/events", maxTimelinePages)
	}
	if err != nil && !rest.Absent(err) {
		return err
	}
	var closed timelineEvent
	var reopened time.Time
	connected := false
	for _, event := range events {
		switch event.Event {
		case "closed":
			closed = event
		case "reopened":
			reopened = event.CreatedAt
		case "connected", "disconnected":
			connected = event.Event == "connected"
		}
	}
	if closed.CommitID != "" {
		own, err := e.isOwnRepo(ctx, rest.RepoOf(closed.CommitURL))
		if own && version.IsCommit(closed.CommitID) {
			x.Fixed, x.Commit = true, closed.CommitID
		}
		return err
	}
	// The timeline does not name a pull request that was linked by hand, and may show none to a fine-grained token.
	if (connected || e.run.github.FineGrained) && !e.run.github.Anonymous {
		number, err := e.run.github.Closer(ctx, e.run.project.Name, x.Number)
		if err != nil && !rest.Absent(err) {
			return err
		}
		if number != 0 {
			return e.takeMerge(ctx, x, number)
		}
	}
	for _, event := range slices.Backward(events) {
		if !e.closedBy(x, &event.Source.Issue, reopened, connected) {
			continue
		}
		p, err := e.pull(ctx, event.Source.Issue.Number)
		if err != nil {
			return err
		}
		if e.intoDefault(x, p) {
			p.fixes(x)
			break
		}
	}
	return nil
}

var closingWords = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:([\w.-]+/[\w.-]+)?#|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d+)\b`)

// closedBy reports whether a pull request that refers to an issue is what closed it. A mention proves nothing.
func (e *examiner) closedBy(x *triage.Close, pull *rest.Issue, reopened time.Time, connected bool) bool {
	if pull.Pull == nil || !strings.EqualFold(pull.Repo(e.run.project.Name), e.run.project.Name) {
		return false
	}
	merged := pull.Pull.MergedAt
	if !merged.After(reopened) || merged.After(x.At.Add(closeDelay)) {
		return false
	}
	for _, m := range closingWords.FindAllStringSubmatch(pull.Title+"\n"+pull.Body, -1) {
		if repo := m[1] + m[2]; m[3] == strconv.Itoa(x.Number) && (repo == "" || strings.EqualFold(repo, e.run.project.Name)) {
			return true
		}
	}
	// One that was linked by hand closes the issue as it is merged, and the timeline does not name it.
	return (connected || pull.Body == "") && x.At.Sub(merged) < closeDelay
}

// A pull is a pull request. go-github's type cannot decode a repository that has a multi-select custom property.
type pull struct {
	Merged    bool      `json:"merged"`
	MergedAt  time.Time `json:"merged_at"`
	Commit    string    `json:"merge_commit_sha"`
	Base      struct{ Ref string }
	Milestone struct{ Title, State string }
}

// pull returns the zero pull for one that GitHub does not show.
func (e *examiner) pull(ctx context.Context, number int) (p pull, err error) {
	_, err = e.run.github.Get(ctx, fmt.Sprintf("repos/%s/pulls/%d", e.run.project.Name, number), "", &p)
	if rest.Absent(err) {
		return p, nil
	}
	return p, err
}

// intoDefault reports whether a pull request went to the default branch, the only one on which closing words
// count. A merged one keeps the name that the branch had then, so a close at the moment of the merge vouches for "master".
func (e *examiner) intoDefault(x *triage.Close, p pull) bool {
	branch := e.run.sync.Repo.DefaultBranch
	return branch == "" || p.Base.Ref == "" || p.Base.Ref == branch || p.Base.Ref == "master" && x.At.Sub(p.MergedAt).Abs() < closeDelay
}

func (e *examiner) takeMerge(ctx context.Context, x *triage.Close, number int) error {
	p, err := e.pull(ctx, number)
	if err == nil && (p.Merged || !p.MergedAt.IsZero()) {
		p.fixes(x)
	}
	return err
}

func (p pull) fixes(x *triage.Close) {
	x.Fixed = true
	if version.IsCommit(p.Commit) {
		x.Commit = p.Commit
	}
	if p.Milestone.State != "open" {
		x.Version = issuetext.VersionIn(p.Milestone.Title)
	}
}

// isOwnRepo reports whether a name is the project's repository's, or was before a rename.
func (e *examiner) isOwnRepo(ctx context.Context, name string) (bool, error) {
	if name == "" || strings.EqualFold(name, e.run.project.Name) {
		return true, nil
	}
	var repo store.Repo
	if _, err := e.run.github.Get(ctx, "repos/"+name, "", &repo); err != nil && !rest.Absent(err) {
		return false, err
	}
	return repo.ID != 0 && repo.ID == e.run.sync.Repo.ID, nil
}
