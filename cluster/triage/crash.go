package triage

import (
	"cmp"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
)

// Crash is what triage knows of one crash.
type Crash struct {
	// Version and Commit are as its report or its log states them.
	Version, Commit string
	// Component is the service that it came from, if that is known. One in the version's own form outranks it.
	Component string
	// Fits holds the releases that its lines fit, unless they fit the build that it states.
	Fits []string
	// Contradicted says that its lines fit other builds, and not the one that it states.
	Contradicted bool
	// SideBranch is empty for the default branch.
	SideBranch   string
	FaultAddress string
	Trusted      bool
	Incomplete   bool
	// Quiet keeps it out of alerts and feeds.
	Quiet bool
	At    time.Time
	// Late says that it is posted a good while after it happened, as in a backfill.
	Late bool
	// Verdict is the one that it got when it came, if it is stored.
	Verdict Verdict
	// Evidence is about the fix of the cluster that it is judged in.
	Evidence Evidence
}

// Evidence is what is gathered, from outside a crash and its cluster, to judge a fix by.
type Evidence struct {
	// History is what the repository says.
	History FixState
	// Crashed lists the builds in which the cluster has crashed.
	Crashed []Build
	// Seen lists the project's builds, if [NeedsProjectBuilds] asked for them.
	Seen []Build
	// SharesStack is another cluster whose statement the crash may have failed at, since the source cannot tell. It is 0 if there is none.
	SharesStack int64
}

// Build returns the build that crashed.
func (s Crash) Build() Build { return Build{Component: s.Component, Name: cmp.Or(s.Version, s.Commit)} }

// predates reports whether a crash that is posted late happened before a cluster was resolved.
func (s Crash) predates(c *Cluster) bool { return s.Late && s.At.Before(c.ResolvedAt) }

// newerThan uses the crash's service as its component, where the other version names one.
func (s Crash) newerThan(v string) bool {
	return version.Newer(s.Version, v) || version.Newer(version.Qualify(s.Component, s.Version), v)
}
