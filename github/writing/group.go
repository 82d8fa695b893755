package writing

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// Group is the issues of a project that are one crash.
type Group struct {
	*triage.Cluster
	// Members are its issues, oldest first.
	Members []Member
	// Original is the member that the others duplicate, and Comment tells them so.
	Original Member
	Comment  string
}

// Member is an issue in a group.
type Member struct {
	*triage.Issue
	// Crash is zero for an issue that was linked by hand.
	Crash   triage.CrashID
	Version string
	// Reason says why it is the same crash as the original. The original has no reason.
	Reason string
	// Fixed says that it is open although its crash was fixed after its version, and Regressed that its version has that fix.
	Fixed, Regressed bool
	// ReportedAgain says that it is closed, and that its crash was reported later.
	ReportedAgain bool
	// Told says that the comment has been posted on it.
	Told bool
}

// Note says in a sentence what stands out about a member, if anything does.
func (g Group) Note(m Member) string {
	switch {
	case m.Fixed:
		return fmt.Sprintf("Open, but already %s. It was reported from %s.", g.FixWords(), m.Version)
	case m.Regressed:
		return fmt.Sprintf("A regression: it was %s, and %s has that fix.", g.FixWords(), m.Version)
	case m.State != "closed" && g.Status == triage.StatusResolved:
		return fmt.Sprintf("Open, and its crash was %s. There is no telling whether the reporter's build has that fix.", g.FixWords())
	case m.ReportedAgain:
		return fmt.Sprintf("Closed on %s, but reported again as late as %s.", m.ClosedAt.Format(time.DateOnly), g.LastSeen.Format(time.DateOnly))
	}
	return ""
}

// Groups lists a project's groups, the one with the oldest issue first. With
// pending, it has only those in which a later issue is open.
func (w *Writer) Groups(ctx context.Context, p *store.Project, pending bool, offset, limit int) ([]Group, error) {
	ids, err := w.DB.Tracker(p.ID).Groups(ctx, p.Name, pending, offset, limit)
	if err != nil {
		return nil, err
	}
	clusters, err := w.DB.ClustersByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	var groups []Group
	for _, id := range ids {
		if c := clusters[id]; c != nil && len(c.OwnIssues(p.Name)) > 1 {
			g, err := w.group(ctx, p, c)
			if err != nil {
				return nil, err
			}
			groups = append(groups, g)
		}
	}
	return groups, nil
}

func (w *Writer) group(ctx context.Context, p *store.Project, c *triage.Cluster) (Group, error) {
	t, issues := w.DB.Tracker(p.ID), c.OwnIssues(p.Name)
	first := original(issues)
	g := Group{Cluster: c, Comment: w.duplicateComment(p, c, first)}
	crashes, err := t.IssueCrashes(ctx, c.ID)
	if err != nil {
		return g, err
	}
	base := crashes[first.ID].Signature
	reasons := map[string]string{base: "The same failure, reached by the same calls.", "": "A maintainer linked it."}
	for _, issue := range issues {
		seen := crashes[issue.ID]
		m := Member{Issue: issue, Crash: seen.ID, Version: seen.Version}
		if issue.State == "closed" {
			m.ReportedAgain = issue.StateReason != "duplicate" && c.LastSeen.After(issue.ClosedAt)
		} else {
			ruling, err := w.Maintain.JudgeFix(ctx, p, c, seen.ForTriage())
			if err != nil {
				return g, err
			}
			m.Regressed = ruling.State == triage.HasFix
			m.Fixed = c.Status == triage.StatusResolved && ruling.State == triage.LacksFix
			told, err := t.Write(ctx, issue.ID, WriteComment)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return g, err
			}
			m.Told = err == nil && !told.At.IsZero()
		}
		if _, ok := reasons[seen.Signature]; !ok {
			if reasons[seen.Signature], err = w.reason(ctx, p, base, seen.Signature); err != nil {
				return g, err
			}
		}
		if issue == first {
			g.Original = m
		} else {
			m.Reason = reasons[seen.Signature]
		}
		g.Members = append(g.Members, m)
	}
	return g, nil
}

// reason says why the crash with one signature is in the cluster of that with another.
func (w *Writer) reason(ctx context.Context, p *store.Project, base, signature string) (string, error) {
	const byHand = "A maintainer put it here."
	own, err := w.DB.Signature(ctx, p.ID, signature)
	if errors.Is(err, store.ErrNotFound) {
		return byHand, nil
	}
	if err != nil {
		return "", err
	}
	if first, err := w.DB.Signature(ctx, p.ID, base); err == nil {
		if compared := cluster.Compare(first.Fingerprint, own.Fingerprint, p.Grouping(own.Frames)); compared.Same {
			return compared.Reason, nil
		}
	} else if !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	switch {
	case base == "":
		return "Its crash is in the cluster that a maintainer linked the original to.", nil
	case own.Pinned:
		return byHand, nil
	}
	return "It matches another crash of this cluster.", nil
}
