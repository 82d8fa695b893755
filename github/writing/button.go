package writing

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Buttons reports whether a project's maintainers may write to GitHub from its pages.
func (w *Writer) Buttons(ctx context.Context, p *store.Project) (bool, error) {
	writing, err := w.DB.Tracker(p.ID).Writing(ctx)
	return writing.Buttons && w.Access.HasCredentials(), err
}

// byHand makes a write that a maintainer has asked for, and words GitHub's refusal for them.
func (w *Writer) byHand(ctx context.Context, p *store.Project, do func(sender) error) error {
	on, err := w.Buttons(ctx, p)
	if err != nil {
		return err
	}
	if !on {
		return problem.New(http.StatusConflict, "writing to GitHub from here is off: turn it on in the project's settings")
	}
	c, err := w.Access.For(ctx, p.Name)
	if err == nil {
		err = do(sender{w, w.DB.Tracker(p.ID), c})
	}
	if refusal, ok := errors.AsType[*rest.Error](err); ok {
		return problem.New(http.StatusBadGateway, "%s", plainly(refusal))
	}
	return err
}

// plainly replaces a network error with plain words, and logs the original.
func plainly(e *rest.Error) string {
	if e.Status != 0 {
		return e.Reason
	}
	slog.Warn("a write to GitHub got no answer", "error", e)
	return "GitHub did not answer"
}

// inDoubt returns the failure after which GitHub may have taken a write all the same, or else nil.
func inDoubt(err error) *rest.Error {
	if e, ok := errors.AsType[*rest.Error](err); ok && e.Transient() && e.RetryAfter == 0 {
		return e
	}
	return nil
}

// PostDuplicate puts a group's comment on one of its later issues, or updates the one that is there.
func (w *Writer) PostDuplicate(ctx context.Context, p *store.Project, c *triage.Cluster, number int) error {
	issues := c.OwnIssues(p.Name)
	at := slices.IndexFunc(issues, func(i *triage.Issue) bool { return i.Number == number })
	if at < 0 || original(issues).Number >= number {
		return problem.Invalid("issue %d is not a duplicate in cluster %d", number, c.ID)
	}
	plan, err := w.unmade(ctx, p, []Planned{{Kind: WriteComment, Issue: issues[at], Text: w.duplicateComment(p, c, original(issues)), name: WriteComment}})
	if err != nil || len(plan) == 0 {
		return err
	}
	return w.byHand(ctx, p, func(send sender) error {
		failed := send.make(ctx, plan[0])
		if failed == nil {
			return nil
		}
		// The maintainer is told that it failed, so no later run may take it up.
		if err := send.tracker.DropIntent(context.WithoutCancel(ctx), issues[at].ID, WriteComment); err != nil {
			return err
		}
		if e := inDoubt(failed); e != nil {
			return problem.New(http.StatusBadGateway, "%s, so the comment may not be there: post it again, which cannot repeat it", plainly(e))
		}
		return failed
	})
}

// OpenIssue returns the oldest of a cluster's issues in its own repository that is not closed, or nil.
func OpenIssue(p *store.Project, c *triage.Cluster) *triage.Issue {
	for _, issue := range c.OwnIssues(p.Name) {
		if issue.State != "closed" {
			return issue
		}
	}
	return nil
}
