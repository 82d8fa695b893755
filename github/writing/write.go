// Package writing is all that goes to GitHub: comments, labels, reopenings and new issues.
package writing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
)

// writeGap is what GitHub asks for between writes.
const writeGap = time.Second

// Writer words, plans and makes what a server writes to GitHub.
type Writer struct {
	DB       *store.DB
	Access   *rest.Access
	Maintain *maintain.Service
	// PerHour caps what is written for one project.
	PerHour int
	// BaseURL, if any, is where people reach the server. What is written links there.
	BaseURL string
}

// A sender makes one project's writes.
type sender struct {
	writer  *Writer
	tracker store.Tracker
	github  rest.Client
}

func (s sender) clock() clock.Clock { return s.writer.DB.Clock() }

// WriteDue makes the writes that a project has opted in to, for issues numbered above
// baseline. One that GitHub refuses shows in the settings, is no error, and holds up no other.
func (w *Writer) WriteDue(ctx context.Context, p *store.Project, github rest.Client, baseline int) error {
	s, trouble := sender{w, w.DB.Tracker(p.ID), github}, ""
	writing, err := s.tracker.Writing(ctx)
	if err != nil {
		return err
	}
	plan, err := w.plan(ctx, p, writing, baseline, maxPlanned)
	if err != nil || len(plan) == 0 && writing.LastError == "" && writing.Auto == nil {
		return err
	}
	var passing error // the first failure that may not last
	labelsRefused := false
	for _, next := range plan {
		if next.Kind == WriteLabel && labelsRefused {
			continue
		}
		err := s.make(ctx, next)
		if _, capped := errors.AsType[*problem.Error](err); capped {
			trouble = err.Error()
			break
		}
		switch {
		case rest.Absent(err):
			trouble = fmt.Sprintf("The %s for issue %d was refused. %s", next.Kind, next.Issue.Number, err)
			// A label needs a role that a comment does not, in the whole repository.
			labelsRefused = labelsRefused || next.Kind == WriteLabel && rest.HasStatus(err, http.StatusForbidden)
			if err := s.refund(ctx); err != nil {
				return err
			}
		case inDoubt(err) != nil:
			passing = cmp.Or(passing, err)
		case err != nil:
			return err
		}
	}
	err = s.fileDue(ctx, p, writing.Auto)
	if _, worded := errors.AsType[*problem.Error](err); worded || rest.Absent(err) {
		trouble = cmp.Or(trouble, err.Error())
	} else if err != nil {
		passing = cmp.Or(passing, err)
	}
	if trouble == writing.LastError {
		return passing
	}
	err = s.tracker.EditWriting(ctx, func(w *store.Writing) error {
		w.LastError = trouble
		return nil
	})
	return cmp.Or(err, passing)
}

// refund gives back what a refused write has spent: tried at each poll, it would use up the hour's allowance.
func (s sender) refund(ctx context.Context) error {
	err := s.tracker.EditWriting(ctx, func(writing *store.Writing) error {
		writing.Spent = writing.Spent[:max(len(writing.Spent)-1, 0)]
		return nil
	})
	return cmp.Or(err, clock.Sleep(ctx, s.clock(), writeGap))
}

// spend takes one write from the hour's allowance, and waits for its turn.
func (s sender) spend(ctx context.Context) error {
	turn := s.clock().Now()
	err := s.tracker.EditWriting(ctx, func(writing *store.Writing) error {
		spent := slices.DeleteFunc(writing.Spent, func(at time.Time) bool { return s.clock().Since(at) > time.Hour })
		if len(spent) >= s.writer.PerHour {
			return problem.New(http.StatusTooManyRequests, "the cap of %d writes to GitHub an hour is reached: more can be made from %s",
				s.writer.PerHour, spent[0].Add(time.Hour).UTC().Format("15:04 MST"))
		}
		if len(spent) > 0 && spent[len(spent)-1].Add(writeGap).After(turn) {
			turn = spent[len(spent)-1].Add(writeGap)
		}
		writing.Spent = append(spent, turn)
		return nil
	})
	if err != nil {
		return err
	}
	return clock.Sleep(ctx, s.clock(), s.clock().Until(turn))
}

// make records its intent first, so that after a kill it knows its own comment again.
func (s sender) make(ctx context.Context, next Planned) error {
	if err := s.spend(ctx); err != nil {
		return err
	}
	made, err := s.tracker.Write(ctx, next.Issue.ID, next.name)
	intended := err == nil
	if errors.Is(err, store.ErrNotFound) {
		made = &store.Write{IssueID: next.Issue.ID, Name: next.name, Body: next.Text}
		err = s.tracker.SaveWrite(ctx, made)
	}
	if err != nil {
		return err
	}
	var comments []rest.Comment
	if made.At.IsZero() && (next.Kind == WriteComment || next.Kind == WriteReopen && intended) {
		comments, err = s.github.CommentsOf(ctx, next.Issue.Repo, next.Issue.Number)
	}
	if at := slices.IndexFunc(comments, func(c rest.Comment) bool { return strings.TrimSpace(c.Body) == made.Body }); at >= 0 && intended {
		made.CommentID = comments[at].ID
	}
	// An earlier project of this name may have said it, or a person. That is not ours to edit.
	said := next.Kind == WriteComment && made.CommentID == 0 && slices.ContainsFunc(comments, func(c rest.Comment) bool { return sameOriginal(c.Body, next.Text) })
	if err == nil && !said {
		err = s.send(ctx, next, made)
	}
	switch gone := rest.HasStatus(err, http.StatusNotFound, http.StatusGone); {
	case gone && made.CommentID != 0:
		made.CommentID = 0 // someone deleted the comment, and does not want it back
	case gone: // the next run finds out what has become of the issue
		_, touchErr := s.writer.DB.TouchTrackers(ctx, 0, next.Issue.Repo, next.Issue.Number)
		return cmp.Or(touchErr, err)
	case err != nil:
		return err
	}
	made.Body, made.At = next.Text, s.clock().Now()
	return s.tracker.SaveWrite(ctx, made)
}

// sameOriginal reports whether a comment begins with the first sentence of our own comment, which names the original.
func sameOriginal(comment, ours string) bool {
	sentence, _, _ := strings.Cut(ours, ".")
	return strings.HasPrefix(strings.TrimSpace(comment), sentence+".")
}

func (s sender) send(ctx context.Context, next Planned, made *store.Write) error {
	path, body := rest.IssuePath(next.Issue.Repo, next.Issue.Number), map[string]string{"body": next.Text}
	switch next.Kind {
	case WriteLabel:
		return s.github.Send(ctx, http.MethodPost, path+"/labels", map[string][]string{"labels": {next.Text}}, nil)
	case WriteReopen:
		// It may have been locked or reopened since it was last seen.
		var now rest.Issue
		if _, err := s.github.Get(ctx, path, "", &now); err != nil || now.Locked || now.State != "closed" {
			return err
		}
		if err := s.github.Send(ctx, http.MethodPatch, path, map[string]string{"state": "open"}, &now); err != nil {
			return err
		}
		if err := s.writer.DB.SaveIssue(ctx, issuetext.Stored(store.Repo{Name: next.Issue.Repo, Private: next.Issue.Private}, issuetext.Listing(s.writer.Access.Site, next.Issue.Repo, &now))); err != nil {
			return err
		}
		if err := clock.Sleep(ctx, s.clock(), writeGap); err != nil {
			return err
		}
	}
	if made.CommentID != 0 {
		return s.github.Send(ctx, http.MethodPatch, fmt.Sprintf("repos/%s/issues/comments/%d", next.Issue.Repo, made.CommentID), body, nil)
	}
	var posted rest.Comment
	err := s.github.Send(ctx, http.MethodPost, path+"/comments", body, &posted)
	made.CommentID = posted.ID
	return err
}
