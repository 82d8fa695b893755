package triage

import (
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
)

// maxVersions bounds Cluster.Versions, since a CI job may call every commit a version.
const maxVersions = 100

// Occurrences is one crash, or several that are alike, as a cluster counts them.
type Occurrences struct {
	Version, SideBranch string
	Trusted             bool
	First, Last         time.Time
	Count               int64
}

// Add counts crashes in a cluster. Once it has a trusted crash, strangers no longer decide its branch or first version.
func (c *Cluster) Add(o Occurrences) {
	switch {
	case c.Count == 0, o.Trusted && c.TrustedCount == 0:
		c.OnlyBranch, c.SideOnly = o.SideBranch, o.SideBranch != ""
	case o.Trusted || c.TrustedCount == 0:
		c.SideOnly = c.SideOnly && o.SideBranch != ""
		if o.SideBranch != c.OnlyBranch {
			c.OnlyBranch = ""
		}
	}
	if c.Count == 0 || o.First.Before(c.FirstSeen) {
		c.FirstSeen = o.First
	}
	if c.Count == 0 || o.Last.After(c.LastSeen) {
		c.LastSeen = o.Last
	}
	if o.Version != "" && (o.Trusted || c.TrustedCount == 0 || c.FirstVersion == "") {
		onlyStrangers := o.Trusted && slices.Contains(c.StrangerVersions, c.FirstVersion)
		if c.FirstVersion == "" || onlyStrangers || o.Version != c.FirstVersion && version.Newer(c.FirstVersion, o.Version) {
			c.FirstVersion = o.Version
		}
	}
	c.Count += o.Count
	if o.Trusted {
		c.TrustedCount += o.Count
	}
	c.addVersion(o.Version, o.Trusted)
}

// addVersion makes new slices, since earlier answers share the old ones.
func (c *Cluster) addVersion(name string, trusted bool) {
	without := func(list []string, gone string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(v string) bool { return v == gone })
	}
	with := func(list []string) []string {
		at, _ := slices.BinarySearchFunc(list, name, version.Compare)
		return slices.Insert(slices.Clone(list), at, name)
	}
	switch {
	case name == "":
		return
	case !slices.Contains(c.Versions, name):
		c.Versions = with(c.Versions)
		if !trusted {
			c.StrangerVersions = with(c.StrangerVersions)
		}
	case trusted && len(c.StrangerVersions) > 0:
		c.StrangerVersions = without(c.StrangerVersions, name)
	}
	switch {
	case len(c.Versions) <= maxVersions:
	case len(c.StrangerVersions) > 0:
		c.Versions, c.StrangerVersions = without(c.Versions, c.StrangerVersions[0]), c.StrangerVersions[1:]
	default:
		c.Versions = c.Versions[1:]
	}
}

// HighestTrustedVersion returns the highest version that a trusted report has named, or "".
func (c *Cluster) HighestTrustedVersion() string {
	for _, v := range slices.Backward(c.Versions) {
		if !slices.Contains(c.StrangerVersions, v) {
			return v
		}
	}
	return ""
}

// SetVersions replaces a cluster's versions, given all that trusted reports name and all that only strangers do.
func (c *Cluster) SetVersions(trusted, strangers []string) {
	if len(trusted) > 0 {
		c.FirstVersion = version.First(trusted, c.FirstVersion)
	} else {
		c.FirstVersion = version.First(strangers, c.FirstVersion)
	}
	trusted = version.Highest(trusted, maxVersions)
	c.StrangerVersions = version.Highest(strangers, maxVersions-len(trusted))
	c.Versions = version.Highest(slices.Concat(trusted, c.StrangerVersions), maxVersions)
}
