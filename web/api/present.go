package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// A presenter turns one project's rows into JSON.
type presenter struct {
	base    string
	project *store.Project
	// code says that the reader may see the project's code.
	code bool
	// fixes holds the probable fixes of the clusters in a list.
	fixes map[int64]*source.Fix
	// reader decides which labels and names of files are shown.
	reader app.Scope
}

func (a api) present(r *http.Request, p *store.Project) presenter {
	return presenter{base: a.URL(r, ""), project: p, reader: app.Scope{Project: p}}
}

// presentWithCode shows code to those who may read it.
func (a api) presentWithCode(r *http.Request, scope app.Scope) presenter {
	return presenter{base: a.URL(r, ""), project: scope.Project, code: a.MayReadCode(scope), reader: scope}
}

// answer is report, for the one who has sent it.
func (p presenter) answer(r *store.Report) wire.Report {
	p.reader.Access |= auth.Inspect
	return p.report(r)
}

// each never returns nil, which JSON would write as null.
func each[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// list is items, but never nil.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func (p presenter) report(r *store.Report) wire.Report {
	out := wire.Report{
		Project: p.project.Name, Public: p.project.Public, CreatedAt: r.CreatedAt, Version: r.Version, Commit: r.Commit, Branch: r.Branch, SourceURL: r.URL,
		Labels: p.reader.LabelsOf(r.Trusted, r.Labels()).Map(), Redacted: list(r.Redacted), Warnings: list(r.Warnings), Crashes: each(r.Crashes, p.crash),
	}
	if r.ID != "" {
		out.ID, out.URL = wire.Nullable(r.ID), wire.Nullable(p.base+"/reports/"+r.ID)
	}
	return out
}

func (p presenter) crash(c *store.Crash) wire.Crash {
	out := wire.Crash{
		Kind: string(c.Kind), Message: c.Message, Site: c.Site, Signature: c.Signature, Test: c.Test, Version: c.Version,
		Truncated: c.Truncated, Verdict: string(c.Verdict), Summary: c.Summary(p.project.Name),
		Reason: c.Answer.Reason, Similar: each(c.Answer.Similar, p.similar),
		Package: c.TestPackage, FuzzInput: c.FuzzInput, Rerun: phrase.Rerun(c.TestPackage, c.FuzzInput), PassedOnRetry: c.PassedOnRetry,
		Hang: c.Hang.For(p.code), LogFile: p.reader.LogFileOf(c), At: c.CreatedAt, Labels: p.reader.LabelsOf(c.Trusted, c.Labels).Map(),
	}
	if out.Matches = c.Matches; p.code {
		out.Code, out.Reason = c.Code, app.Quote(out.Reason, c)
		for i := range out.Similar {
			out.Similar[i].Reason = app.Quote(out.Similar[i].Reason, c)
		}
	}
	if c.ID.Report != "" {
		out.ID = wire.Nullable(c.ID.String())
	}
	if c.Answer.Cluster != nil {
		out.Cluster = new(p.cluster(c.Answer.Cluster))
	}
	return out
}

func (p presenter) similar(s store.Similar) wire.Similar {
	return wire.Similar{Cluster: p.cluster(s.Cluster), Score: s.Score, Reason: s.Reason}
}

// cluster leaves out the issues' titles, which a stored answer does not keep.
func (p presenter) cluster(c *triage.Cluster) wire.Cluster {
	return wire.Cluster{
		ID: c.ID, URL: p.base + "/clusters/" + strconv.FormatInt(c.ID, 10), Title: c.Title, Status: string(c.Status),
		FixedIn: list(c.FixedIn), Count: c.Count, Versions: list(c.Versions), Issues: each(c.Issues, untitledIssue),
	}
}

func (p presenter) listedCluster(c *triage.Cluster) wire.ListedCluster {
	out := wire.ListedCluster{
		Cluster: p.cluster(c), Project: p.project.Name, Kind: string(c.Kind), Message: c.Message, Site: c.Site,
		Flag: wire.Nullable(c.Flag), FixCommit: wire.Nullable(c.FixCommit), FirstSeen: c.FirstSeen, LastSeen: c.LastSeen,
		Mentions: each(c.Mentions, issue), FirstVersion: wire.Nullable(c.FirstVersion), FixedInNextBuild: c.NextBuild != nil, Assignee: wire.Nullable(c.Assignee),
	}
	if until := c.IgnoreUntil; until != (triage.IgnoreUntil{}) {
		out.IgnoreUntil = &wire.IgnoreUntil{Count: max(until.Count-c.TrustedCount, min(until.Count, 1)), Version: until.Version}
		if !until.Time.IsZero() {
			out.IgnoreUntil.Date = until.Time.Format(time.RFC3339)
		}
	}
	out.Issues, out.ProbableFix = each(c.Issues, issue), ProbableFix(p.fixes[c.ID])
	return out
}

func labelCounts(k label.Key) wire.LabelCounts {
	return wire.LabelCounts{Key: k.Key, Other: k.Other, Values: each(k.Values, func(c label.Count) wire.LabelCount { return wire.LabelCount(c) })}
}

func untitledIssue(i *triage.Issue) wire.Issue {
	return wire.Issue{URL: i.URL, Repo: i.Repo, Number: i.Number, State: wire.Nullable(i.State), StateReason: wire.Nullable(i.StateReason)}
}

func issue(i *triage.Issue) wire.Issue {
	out := untitledIssue(i)
	out.Title = i.Title
	return out
}

func (p presenter) settings(modules []string) wire.Project {
	return wire.Project{
		Name: p.project.Name, URL: p.base + "/projects/" + p.project.Name, Public: p.project.Public,
		Modules: list(modules), ModulesGuessed: len(p.project.Modules) == 0,
		Helpers: list(p.project.Helpers), DefaultBranch: wire.Nullable(p.project.DefaultBranch),
	}
}
