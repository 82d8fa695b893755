package triage

import (
	"strconv"
	"time"

	"github.com/dejapanic/dejapanic/internal/label"
)

// Action is what happened to a cluster.
type Action string

// The actions.
const (
	ActionCreated       Action = "created"
	ActionRegressed     Action = "regressed"
	ActionFlagged       Action = "flagged"
	ActionResolved      Action = "resolved"
	ActionReopened      Action = "reopened"
	ActionDismissed     Action = "dismissed"
	ActionWithdrawn     Action = "withdrawn"
	ActionUnignored     Action = "unignored"
	ActionSpiked        Action = "spiked"
	ActionAssigned      Action = "assigned"
	ActionCommented     Action = "commented"
	ActionIgnored       Action = "ignored"
	ActionRenamed       Action = "renamed"
	ActionLinked        Action = "linked"
	ActionUnlinked      Action = "unlinked"
	ActionMerged        Action = "merged"
	ActionUnmerged      Action = "unmerged"
	ActionSplit         Action = "split"
	ActionReceived      Action = "received"
	ActionDistinguished Action = "distinguished"

	// These repeat created, regressed and flagged, for the first crash with the labels that the project's alerts are limited to.
	ActionArrived  Action = "arrived"
	ActionReturned Action = "returned"
	ActionRecurred Action = "recurred"
)

// Event is a line of a cluster's history.
type Event struct {
	ID        int64
	ClusterID int64
	CreatedAt time.Time
	Actor     string // empty when a report caused it
	Action    Action
	Detail    string
	OtherID   int64 // the other cluster of a merge or split
	// News marks what people may want an alert for.
	News bool
	// SideBranch, Commit and Component are those of the crash which caused it.
	SideBranch, Commit, Component string
	// Labels are that report's environment, and those of its labels that the alerts were limited to.
	Labels label.Set
	// Audience, if set, says that it is news only to the destinations that are limited to just these labels.
	Audience label.Set

	// Undo is what a merge did, until it is taken back.
	Undo *MergeRecord
}

// MergeRecord is what a merge moved and changed.
type MergeRecord struct {
	Signatures []string  `json:"signatures"`
	Crashes    []CrashID `json:"crashes"` // the pinned ones
	// Issues are the links that the first release copied, without marking them as inherited.
	Issues []int64 `json:"issues,omitempty"`
	// Before and After are where the successor stood, if the merge changed that.
	Before *Standing `json:"before,omitempty"`
	After  *Standing `json:"after,omitempty"`
}

// Undoable reports whether the event is a merge that Unmerge can take back.
func (e *Event) Undoable() bool { return e.Undo != nil }

// CrashID names a crash by its place in a report.
type CrashID struct {
	Report string `json:"report"`
	Index  int    `json:"index"`
}

func (id CrashID) String() string { return id.Report + "-" + strconv.Itoa(id.Index) }
