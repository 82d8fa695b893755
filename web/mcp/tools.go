package mcp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// A caller runs tools for one request.
type caller struct {
	*app.App
	request *http.Request
}

// scopes returns the named project or, for no name, all that the user may read.
func (c caller) scopes(ctx context.Context, project string) ([]app.Scope, error) {
	if project == "" {
		return c.Projects(ctx)
	}
	scope, err := c.Project(ctx, project, auth.Read)
	return []app.Scope{scope}, err
}

type search struct {
	Query   string `json:"query,omitempty" jsonschema:"words of a message, a function, a file, a pasted frame, a version or an issue's number"`
	Project string `json:"project,omitempty" jsonschema:"owner/repo; by default all"`
	Status  string `json:"status,omitempty" jsonschema:"open, resolved or ignored"`
	View    string `json:"view,omitempty" jsonschema:"new, regressions, spikes, probably-fixed or unlinked"`
	Version string `json:"version,omitempty" jsonschema:"only clusters that were seen in this version"`
	Since   string `json:"since,omitempty" jsonschema:"only clusters seen since a date, or in a span such as 12h or 7d"`
	Sort    string `json:"sort,omitempty" jsonschema:"last_seen (the default), first_seen or count"`
	Limit   int    `json:"limit,omitempty" jsonschema:"20 by default, and at most 50"`
	Cursor  string `json:"cursor,omitempty" jsonschema:"what the last answer gave for its next page"`
}

func (c caller) searchClusters(ctx context.Context, in search) (string, error) {
	scopes, err := c.scopes(ctx, in.Project)
	if err != nil {
		return "", err
	}
	list, err := c.ListClusters(ctx, scopes, url.Values{
		"q": {in.Query}, "status": {in.Status}, "view": {in.View}, "version": {in.Version}, "since": {in.Since}, "sort": {in.Sort},
		"limit": {strconv.Itoa(min(cmp.Or(in.Limit, 20), 50))}, "cursor": {in.Cursor}, "partial": {"true"},
	})
	if err != nil || len(list.Clusters) == 0 {
		return "No cluster matches.\n", err
	}
	var out strings.Builder
	if shortfall := list.Shortfall(); shortfall != "" {
		fmt.Fprintln(&out, shortfall)
	}
	for _, found := range list.Clusters {
		fmt.Fprintf(&out, "- %s\n", describe(list.Scopes[found.ProjectID], found))
	}
	if list.Next != "" {
		fmt.Fprintf(&out, "There are more: pass the cursor %s\n", list.Next)
	}
	return out.String(), nil
}

func describe(scope app.Scope, c *triage.Cluster) string {
	return fmt.Sprintf("cluster %d of %s, %s, %s, last seen %s: %.200q",
		c.ID, scope.Name, cmp.Or(string(c.Flag), string(c.Status)), phrase.Count(c.Count, "crash"), c.LastSeen.Format(time.DateOnly), c.Title)
}

type clusterID struct {
	ID int64 `json:"id" jsonschema:"the cluster's number"`
}

func (c caller) getCluster(ctx context.Context, in clusterID) (string, error) {
	found, scope, err := c.Cluster(ctx, in.ID, auth.Read)
	if err != nil {
		return "", err
	}
	b, err := c.Brief(ctx, scope, found, c.URL(c.request, fmt.Sprint("/clusters/", found.ID)))
	return b.Markdown(), err
}

type crashLog struct {
	Log     string `json:"log" jsonschema:"a panic, a goroutine dump, or a log that holds some"`
	Project string `json:"project,omitempty" jsonschema:"owner/repo; by default each that the token may read"`
	Version string `json:"version,omitempty" jsonschema:"the version that crashed, if the log does not say"`
}

// These bound the work of one match.
const maxCrashesMatched, maxProjectsMatched = 10, 50

func (c caller) matchCrash(ctx context.Context, in crashLog) (string, error) {
	scopes, err := c.scopes(ctx, in.Project)
	if err != nil {
		return "", err
	}
	if len(scopes) > maxProjectsMatched {
		return "", problem.Invalid("this token reads more than %d projects: name one", maxProjectsMatched)
	}
	reading, err := ingest.Read(strings.NewReader(in.Log))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	crashes := reading.Split()
	for _, one := range crashes[:min(len(crashes), maxCrashesMatched)] {
		lines, err := c.matchOne(ctx, scopes, ingest.Submission{Reading: one, Version: in.Version})
		if err != nil {
			return "", err
		}
		crash := one.Crashes()[0]
		fmt.Fprintf(&out, "%s: %.200q\n- %s\n", crash.Kind, crash.Message, strings.Join(lines, "\n- "))
	}
	if more := len(crashes) - maxCrashesMatched; more > 0 {
		fmt.Fprintf(&out, "%s left out.\n", phrase.Count(more, "later crash"))
	}
	return out.String(), nil
}

func (c caller) matchOne(ctx context.Context, scopes []app.Scope, s ingest.Submission) (lines []string, err error) {
	var similar []string
	for _, scope := range scopes {
		s.Trusted = scope.Access.Has(auth.Trust) || scope.Access.Has(auth.Inspect)
		report, err := c.Ingest.Match(ctx, scope.Project, s)
		if err != nil {
			return nil, err
		}
		for _, crash := range report.Crashes {
			if found := crash.Answer.Cluster; found != nil {
				lines = append(lines, fmt.Sprintf("%s: %s. %s", crash.Verdict, describe(scope, found), crash.Summary(scope.Name)))
			}
			similar = append(similar, nearMisses(scope, crash)...)
		}
	}
	if len(lines) == 0 {
		lines = slices.Concat([]string{"new: no cluster has this crash"}, similar[:min(len(similar), 3)])
	}
	return lines, nil
}

func nearMisses(scope app.Scope, crash *store.Crash) (lines []string) {
	for _, near := range crash.Answer.Similar {
		lines = append(lines, "similar: "+describe(scope, near.Cluster))
	}
	return lines
}
