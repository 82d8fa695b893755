package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/github/syncer"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/store"
)

// listLag is how long GitHub's lists get to show an issue that has just been opened.
const listLag = 3 * time.Second

// Judgement is a survey's answer on one issue.
type Judgement struct {
	issuetext.Answer
	// Partial says why the answer may lack something.
	Partial string
	// Unread lists the issue's gists and attachments that could not be read.
	Unread []*store.Find
	// Comment says what became of the comment, if one was asked for.
	Comment CommentOutcome
}

// Judge says whether an issue's crash is known from the others. With comment, it also tells the issue.
func (v *Survey) Judge(ctx context.Context, repo string, number int, comment bool) (*Judgement, error) {
	at, err := v.open(ctx, repo)
	if err != nil {
		return nil, err
	}
	early, err := at.fetchEarly(ctx, number)
	if err != nil {
		return nil, err
	}
	listing, err := at.readIssue(ctx, number)
	if err != nil {
		return nil, err
	}
	j := &Judgement{Partial: at.partial()}
	var crashes []issuetext.Crash
	switch {
	case listing != nil:
		crashes, j.Unread, err = at.crashesOf(ctx, number)
	case early != nil:
		crashes, err = at.crashesIn(ctx, early)
	}
	if err != nil {
		return nil, err
	}
	for i, crash := range crashes {
		if crash.Cluster == nil {
			continue
		}
		ruling, err := at.service.maintain.JudgeFix(ctx, at.project, crash.Cluster, triage.Crash{Version: crash.Version})
		if err != nil {
			return nil, err
		}
		crashes[i].Fix = ruling.State
		crashes[i].ProbableFix, err = at.fixFor(ctx, crash.Cluster.ID, triage.Crash{Version: crash.Version})
		if err != nil {
			return nil, err
		}
	}
	j.Answer = issuetext.AnswerFor(at.project.Name, number, crashes)
	if comment && at.status.State == syncer.StateDone {
		j.Comment, err = at.comment(ctx, listing, j)
	}
	return j, err
}

// fetchEarly gets the issue before a first reading, which takes the oldest first and may run out of requests.
func (at *visit) fetchEarly(ctx context.Context, number int) (*rest.Issue, error) {
	sync, err := at.db.Tracker(at.project.ID).Sync(ctx)
	if err != nil || sync.Imported {
		return nil, err
	}
	var issue rest.Issue
	_, err = at.service.Access.WithoutApp().Get(ctx, rest.IssuePath(at.project.Name, number), "", &issue)
	if _, refused := errors.AsType[*rest.Error](err); refused {
		return nil, nil // the reading says best what is wrong, or retries
	}
	return &issue, err
}

// readIssue brings the store up to date. It returns nil if a rate limit came before the issue.
func (at *visit) readIssue(ctx context.Context, number int) (*store.Listing, error) {
	t := at.db.Tracker(at.project.ID)
	for tries := 1; ; tries++ {
		err := at.readFor(ctx, func() (ids []int64, err error) {
			crashes, _, err := at.crashesOf(ctx, number)
			for _, crash := range crashes {
				if crash.Cluster != nil {
					ids = append(ids, crash.Cluster.ID)
				}
			}
			return ids, err
		})
		if err != nil {
			return nil, err
		}
		listing, err := t.Listing(ctx, number)
		switch {
		case err == nil && listing.Pull:
			return nil, fmt.Errorf("#%d is a pull request, and only issues are judged", number)
		case !errors.Is(err, store.ErrNotFound):
			return listing, err
		case at.status.State != syncer.StateDone:
			return nil, nil
		case tries == 2:
			return nil, fmt.Errorf("GitHub lists no issue %d in %s", number, at.project.Name)
		}
		at.status, at.sourceApplied = syncer.Status{}, false
		if err := errors.Join(clock.Sleep(ctx, at.db.Clock(), listLag), t.Ask(ctx, true)); err != nil {
			return nil, err
		}
	}
}

// crashesOf returns an issue's own crashes, without those that others mention in it.
func (at *visit) crashesOf(ctx context.Context, number int) (crashes []issuetext.Crash, unread []*store.Find, err error) {
	p, err := at.db.ProjectByID(ctx, at.project.ID) // the reading may have renamed it
	if err != nil {
		return nil, nil, err
	}
	finds, err := at.db.Tracker(p.ID).Finds(ctx, p.Name, number)
	if err != nil {
		return nil, nil, err
	}
	var ids []string
	for _, f := range finds {
		if f.Failure != "" {
			unread = append(unread, f)
		} else if f.ReportID != "" && !f.Mention {
			ids = append(ids, f.ReportID)
		}
	}
	slices.Sort(ids)
	for _, id := range ids {
		report, err := at.db.Report(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		for _, crash := range report.Crashes {
			seen := issuetext.Crash{Version: crash.Version}
			if crash.ClusterID != 0 {
				if seen.Cluster, err = at.db.Cluster(ctx, crash.ClusterID); err != nil {
					return nil, nil, err
				}
			}
			crashes = append(crashes, seen)
		}
	}
	return crashes, unread, nil
}

// crashesIn looks up the body of an issue that the reading has not reached.
func (at *visit) crashesIn(ctx context.Context, issue *rest.Issue) (crashes []issuetext.Crash, err error) {
	reading, err := issuetext.ReadLog(strings.NewReader(issue.Body))
	if reading == nil || issue.Pull != nil {
		return nil, err
	}
	stated := issuetext.StatedVersion(issue.Body, at.project.Name)
	reports, err := at.match(ctx, ingest.Submission{Reading: reading, Version: issuetext.VersionFor(reading, stated)})
	if err != nil {
		return nil, err
	}
	for _, crash := range reports[0].Crashes {
		seen := issuetext.Crash{Version: crash.Version, Cluster: crash.Answer.Cluster}
		if seen.Cluster == nil && crash.Verdict != triage.VerdictIncomplete {
			seen.Cluster = &triage.Cluster{Status: triage.StatusOpen}
		}
		crashes = append(crashes, seen)
	}
	return crashes, nil
}
