package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/internal/version"
)

// ClusterEdit is a change to a cluster. Nil fields stay as they are.
type ClusterEdit struct {
	Actor  string
	Status *Status
	// FixedIn and FixCommit belong to a resolved cluster.
	FixedIn   *[]string
	FixCommit *string
	// Title renames the cluster; an empty one gives it back its own.
	Title *string
	// At dates a resolution that happened earlier, as on GitHub.
	At time.Time
}

// EditCluster changes a cluster's status or title, and returns the result.
func (s *database) EditCluster(ctx context.Context, id int64, edit ClusterEdit) (edited *Cluster, err error) {
	if edit.At.IsZero() {
		edit.At = time.Now()
	}
	err = s.updateCluster(ctx, id, func(tx *database, p *Project, c *Cluster) error {
		edited = c
		if edit.Status != nil || edit.FixedIn != nil || edit.FixCommit != nil {
			if err := tx.setStatus(ctx, c, edit); err != nil {
				return err
			}
		}
		if edit.Title == nil || *edit.Title == c.Title {
			return nil
		}
		c.Title = clip(redact.String(strings.Join(strings.Fields(*edit.Title), " ")), maxName)
		c.renamed = c.Title != ""
		if err := tx.rebuild(ctx, p, c); err != nil {
			return err
		}
		return tx.AddEvent(ctx, c, Event{Actor: edit.Actor, Action: ActionRenamed, Detail: c.Title})
	})
	return edited, err
}

func (s *database) setStatus(ctx context.Context, c *Cluster, edit ClusterEdit) error {
	before := *c
	if edit.Status != nil {
		c.Status, c.Flag = *edit.Status, ""
	}
	action, ok := map[Status]Action{StatusOpen: ActionReopened, StatusResolved: ActionResolved, StatusIgnored: ActionIgnored}[c.Status]
	if !ok {
		return invalid("the status is open, resolved or ignored, not %q", clip(string(c.Status), maxName))
	}
	if c.Status != before.Status {
		// An earlier fix did not hold, so it says nothing about the next.
		c.FixedIn, c.FixCommit, c.ResolvedAt = nil, "", time.Time{}
		if c.Status == StatusResolved {
			c.ResolvedAt = edit.At
		}
	}
	if err := c.setFix(edit); err != nil {
		return err
	}
	if err := s.saveCluster(ctx, c); err != nil {
		return err
	}
	if c.Status == before.Status && c.Flag == before.Flag && c.FixCommit == before.FixCommit && slices.Equal(c.FixedIn, before.FixedIn) {
		return nil
	}
	detail := strings.TrimSpace(strings.Join(c.FixedIn, ", ") + " " + c.FixCommit)
	return s.AddEvent(ctx, c, Event{Actor: edit.Actor, Action: action, Detail: detail, CreatedAt: edit.At})
}

func (c *Cluster) setFix(edit ClusterEdit) error {
	if c.Status != StatusResolved && (edit.FixedIn != nil && len(*edit.FixedIn) > 0 || edit.FixCommit != nil && *edit.FixCommit != "") {
		return invalid("only a resolved cluster has a fix: set the status to resolved as well")
	}
	if edit.FixCommit != nil {
		if *edit.FixCommit != "" && !version.IsCommit(*edit.FixCommit) {
			return invalid("%q is not a commit: give at least 7 digits of its hash", clip(*edit.FixCommit, maxName))
		}
		c.FixCommit = strings.ToLower(*edit.FixCommit)
	}
	if edit.FixedIn == nil {
		return nil
	}
	if len(*edit.FixedIn) > maxVersions {
		return invalid("a fix can name at most %d versions", maxVersions)
	}
	c.FixedIn = nil
	lines := map[string]string{}
	for _, v := range *edit.FixedIn {
		if len(v) > maxName || !version.Valid(v) {
			return invalid("%q cannot be ordered among versions: write it like v2.17.0, or give the fixing commit", clip(v, maxName))
		}
		v = version.Canonical(v)
		if other, ok := lines[version.Line(v)]; ok {
			return invalid("%s and %s are in one release line: give only the first that has the fix", other, v)
		}
		lines[version.Line(v)] = v
		c.FixedIn = append(c.FixedIn, v)
	}
	slices.SortFunc(c.FixedIn, version.Compare)
	return nil
}
