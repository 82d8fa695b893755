package wire

import "time"

// IgnoreUntil ends an ignore, at whichever comes first.
type IgnoreUntil struct {
	// Date is a date or an RFC 3339 time; in a request also a span such as 7d.
	Date string `json:"date,omitempty"`
	// Count is how many more trusted crashes end it.
	Count int64 `json:"count,omitempty"`
	// Version is the last that is ignored.
	Version string `json:"version,omitempty"`
}

// Comment is a maintainer's note on a cluster.
type Comment struct {
	ID        int64     `json:"id"`
	Author    string    `json:"author"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
}

// Conditions must all hold for a rule to catch a crash.
type Conditions struct {
	Kind     string            `json:"kind"`
	Message  string            `json:"message"`
	Function string            `json:"function"`
	File     string            `json:"file"`
	Test     string            `json:"test"`
	Labels   map[string]string `json:"labels"`
}

// Rule is a maintainer's own.
type Rule struct {
	ID int64 `json:"id"`
	Conditions
	Action  string `json:"action"`
	Cluster *int64 `json:"cluster"`
	// Caught counts the crashes that it has grouped, ignored or dropped.
	Caught    int64     `json:"caught"`
	Author    string    `json:"author"`
	CreatedAt time.Time `json:"created_at"`
}

// Preview is what a rule would catch of what is stored.
type Preview struct {
	Clusters []Catch `json:"clusters"`
	// Complete is false if there are older crashes than it has looked at.
	Complete bool `json:"complete"`
	// Notes says what the rule would leave alone.
	Notes []string `json:"notes"`
	// Plan, sent back with the rule, holds it to this preview.
	Plan string `json:"plan"`
}

// Catch is how many of a cluster's crashes a rule would catch.
type Catch struct {
	Cluster Cluster `json:"cluster"`
	Crashes int64   `json:"crashes"`
}

// Build is a version or commit that trusted reports have named.
type Build struct {
	Version   string    `json:"version"`
	FirstSeen time.Time `json:"first_seen"`
}

// Release is what one version changed.
type Release struct {
	Version  string          `json:"version"`
	Previous Nullable        `json:"previous"`
	New      []ListedCluster `json:"new"`
	Back     []ListedCluster `json:"back"`
	Gone     []ListedCluster `json:"gone"`
	// Cut says that a list has more than its hundred.
	Cut bool `json:"cut"`
}

// Flaky is a cluster whose tests have passed on retry.
type Flaky struct {
	Cluster       ListedCluster `json:"cluster"`
	PassedOnRetry int64         `json:"passed_on_retry"`
	Tests         []FlakyTest   `json:"tests"`
}

// FlakyTest counts the times that one of them did.
type FlakyTest struct {
	Package  string    `json:"package"`
	Test     string    `json:"test"`
	Count    int64     `json:"count"`
	LastSeen time.Time `json:"last_seen"`
}

// Destination is somewhere that a project's alerts go.
type Destination struct {
	ID   int64  `json:"id"`
	Kind string `json:"kind"`
	Alert
	Components []string `json:"components"`
	Owners     []string `json:"owners"`
	// Deliveries has the latest attempts, newest first.
	Deliveries []Delivery `json:"deliveries"`
}

// Delivery is one attempt to send a message.
type Delivery struct {
	At      time.Time `json:"at"`
	Summary string    `json:"summary"`
	Error   Nullable  `json:"error"`
}

// Member gives a role to one person or group of the OpenID Connect provider.
type Member struct {
	Email   string `json:"email,omitempty"`
	Subject string `json:"subject,omitempty"`
	Group   string `json:"group,omitempty"`
	Role    string `json:"role"`
}

// Brief is all that is known of a cluster, for an issue or a coding agent.
type Brief struct {
	Markdown string `json:"markdown"`
}
